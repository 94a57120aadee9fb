"""Made-up credentials, put together from parts so that no scanner takes them for real ones."""


def random_looking(length, alphabet="a1B2c3D4e5F6g7H8"):
    return (alphabet * length)[:length]


def _hex(length):
    return random_looking(length, "0a1b2c3d4e5f")


_r = random_looking
_KEY_BLOCK = "-----{} RSA PRIVATE" + " KEY-----"

# For each name in `std.secrets`: the text before the secret, the secret, and texts that only come close.
SAMPLES = {
    "anthropic": ("", "sk-" + "ant-api03-" + _r(90), ["sk-ant-...", "task-ant-colony-" + "simulation-of-things"]),
    "aws": ("", "AK" + "IA" + _r(16).upper(), ["AKIA" + "1234", "ASIA PACIFIC REGION SALES"]),
    "aws_secret": ("aws_secret" + "_access_key = ", _r(40), ["aws_secret_access_key = YOUR_KEY"]),
    "azure": ("Account" + "Key=", _r(86) + "==", ["AccountKey=<key>"]),
    "databricks": ("", "da" + "pi" + _hex(32), ["dapi" + _hex(12)]),
    "digitalocean": ("", "dop" + "_v1_" + _hex(64), ["dop_v1_token"]),
    "docker": ("", "dckr" + "_pat_" + _r(27), ["dckr_pat_xxx"]),
    "github": ("", "gh" + "p_" + _r(36), ["ghp_short", "github_pat_goes_here"]),
    "gitlab": ("", "gl" + "pat-" + _r(20), ["glpat-token"]),
    "google": ("", "AI" + "za" + _r(35), ["AIza is how they start", "ya29.x"]),
    "groq": ("", "gs" + "k_" + _r(52), ["gsk_render_node"]),
    "hugging_face": ("", "h" + "f_" + _r(34), ["hf_hub_download_with_a_rather_long_name_indeed"]),
    "npm": ("", "np" + "m_" + _r(36), ["npm_config_registry_for_all_of_the_scoped_packages"]),
    "openai": ("", "sk-" + "proj-" + _r(60), ["sk-learn", "risk-" + _r(40), "task-admin-panel-redesign-for-mobile"]),
    "pypi": ("", "pypi-" + "AgE" + _r(80), ["pypi-publish"]),
    "sendgrid": ("", "S" + "G." + _r(22) + "." + _r(43), ["SG.example.com"]),
    "shopify": ("", "shp" + "at_" + _hex(32), ["shpat_token"]),
    "slack": ("", "xo" + "xb-1234567890-" + _r(24), ["xoxo-hugs-and-kisses", "xoxb-your-token"]),
    "stripe": ("", "sk" + "_live_" + _r(24), ["pk" + "_live_" + _r(24), "task_test_" + _r(24)]),
    "telegram": ("", "123456789" + ":A" + "A" + _r(33), ["123456789:AA"]),
    "twilio": ("", "S" + "K" + _hex(32), ["TASK" + _hex(32)]),
    "vault": ("", "hv" + "s." + _r(90), ["hvs.example.com"]),
    "atlassian": ("", "ATA" + "TT3x" + _r(180), ["ATATT3x"]),
    "doppler": ("", "dp" + ".st.prod." + _r(43), ["dp.st.example"]),
    "grafana": ("", "gl" + "sa_" + _r(32) + "_" + _hex(8), ["glsa_token"]),
    "langsmith": ("", "lsv2" + "_pt_" + _hex(32) + "_" + _hex(10), ["lsv2_pt_..."]),
    "linear": ("", "lin" + "_api_" + _r(40), ["lin_api_key"]),
    "notion": ("", "nt" + "n_" + _r(46), ["ntn_key"]),
    "perplexity": ("", "pp" + "lx-" + _r(48), ["pplx-70b-online"]),
    "postman": ("", "PM" + "AK-" + _hex(24) + "-" + _hex(34), ["PMAK-key"]),
    "pulumi": ("", "pu" + "l-" + _hex(40), ["pul-token"]),
    "replicate": ("", "r" + "8_" + _r(37), ["r8_register"]),
    "rubygems": ("", "ruby" + "gems_" + _hex(48), ["rubygems_version"]),
    "sentry": ("", "sntry" + "u_" + _hex(64), ["sntrys_YOUR_TOKEN_HERE"]),
    "supabase": ("", "sb" + "p_" + _hex(40), ["sb_secret_key"]),
    "xai": ("", "xa" + "i-" + _r(80), ["xai-grok-model"]),
    "jwt": ("", ".".join(["ey" + "J" + _r(17), "ey" + "J" + _r(40), _r(43)]), ["eyJ" + _r(40)]),
    "private_key": (
        "",
        "\n".join([_KEY_BLOCK.format("BEGIN"), _r(64), _r(64), _r(6) + "==", _KEY_BLOCK.format("END")]),
        ["-----BEGIN PUBLIC KEY-----", "-----BEGIN CERTIFICATE-----"],
    ),
    "url_password": (
        "postgres://app:",
        "hun" + "ter2",
        ["https://a.example:8443/me@b", "https://ann@a.example", "db://u:${PASSWORD}@h", "db://u:****@h"],
    ),
    "authorization": ("Authorization: Bearer ", _r(32), ["Bearer of_good_news_and_glad_tidings", "Bearer $TOKEN"]),
    "assignment": (
        'api_key = "',
        _r(32),
        [f'hockey_team = "{_r(32)}"', 'api_key = "your_api_key_goes_here"', "api_key = os.environ['API_KEY']"],
    ),
}  # fmt: skip
