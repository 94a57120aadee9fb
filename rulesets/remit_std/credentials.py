"""The source of `std.secrets`, from which `python -m remit_std.credentials` prints secrets.remit.

The patterns are built here because they share parts, which a ruleset cannot express, and because `remit.masking` needs
them without the parser. A prefix that ordinary text never holds has no `\\b` before it, so that it is also found
straight after an escape such as `\\n` or `%20`.
"""

_ISSUERS = {
    "anthropic": r"sk-ant-[a-z]{3,8}\d\d-[\w-]{20,}",
    "atlassian": r"AT[AC]TT3x[\w=-]{50,}",
    "aws": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "aws_secret": r"""(?P<lookbehind>(?i:aws_?secret_?(?:access_?)?key|secret_?access_?key)"""
    r"""["']?[ \t]*[:= ][ \t]*["']?)"""
    r"[A-Za-z0-9+\/]{40,}",
    "azure": r"(?P<lookbehind>(?:AccountKey|SharedAccessKey)=)[A-Za-z0-9+\/]{40,}={0,2}",
    "databricks": r"\bdapi[0-9a-f]{32}(?:-\d)?\b",
    "digitalocean": r"do[opr]_v1_[0-9a-f]{64,}",
    "docker": r"dckr_[po]at_[\w-]{24,}",
    "doppler": r"\bdp\.(?:pt|st|sa|ct)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}",
    "github": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9]{22}\w{20,}",
    "gitlab": r"gl(?:pat|dt|rt|ptt|oas|cbt)-[\w-]{20,}(?:\.[a-z0-9]{2}\.[a-z0-9]{9})?",
    "google": r"\bAIza[\w-]{35,}|\bya29\.[\w.-]{30,}|GOCSPX-[\w-]{28,}",
    "grafana": r"\bglsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|\bglc_eyJ[\w+\/=]{30,}",
    "groq": r"\bgsk_[A-Za-z0-9]{48,}",
    "hugging_face": r"\bhf_[A-Za-z0-9]{34,}",
    "langsmith": r"lsv2_(?:pt|sk)_[0-9a-f]{32}\w*",
    "linear": r"lin_(?:api|oauth)_[A-Za-z0-9]{40,}",
    "notion": r"\bntn_[A-Za-z0-9]{40,}",
    "npm": r"\bnpm_[A-Za-z0-9]{36,}",
    "openai": r"\bsk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|sk-(?:proj|svcacct|admin)-[\w-]{64,}"
    r"|\bsk-[A-Za-z0-9]{32,}",
    "perplexity": r"pplx-[A-Za-z0-9]{40,}",
    "postman": r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}",
    "pulumi": r"\bpul-[0-9a-f]{40}",
    "pypi": r"pypi-AgE[\w-]{50,}",
    "replicate": r"\br8_[A-Za-z0-9]{37,}",
    "rubygems": r"rubygems_[0-9a-f]{48}",
    "sendgrid": r"\bSG\.[\w-]{22}\.[\w-]{43,}",
    "sentry": r"sntry[aiu]_[0-9a-f]{64}|sntrys_eyJ[\w+\/=]{40,}",
    "shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}",
    "slack": r"(?:xox[abeoprs]|xapp)-\d+-[A-Za-z0-9-]{10,}"
    r"|hooks\.slack\.com\/services\/T[A-Z0-9]+\/B[A-Z0-9]+\/[A-Za-z0-9]{20,}",
    "stripe": r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{30,}",
    "supabase": r"\bsbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}",
    "telegram": r"\d{8,10}:AA[\w-]{33,}",
    "twilio": r"\bSK[0-9a-f]{32}\b",
    "vault": r"\bhv[sb]\.[A-Za-z0-9]{24}[\w-]*",
    "xai": r"\bxai-[A-Za-z0-9]{60,}",
    "jwt": r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{10,}",
}

# The body is only what can be part of a key, however it is quoted, numbered or marked in a patch. Were it anything up
# to the last line, two such lines around a command would hide the command from the person who approves it.
_GAP = r"""(?:[\s\d>→"',+]|\n-|\\+[rn])*"""
_KEY_LINE = r"(?:[A-Za-z0-9+\/=]{16,}|(?:Proc-Type|DEK-Info): [A-Za-z0-9,-]+|Version: GnuPG v[\d.]+)"
_KEY_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_LABEL}(?:{_GAP}{_KEY_LINE})*(?:(?:{_GAP}[A-Za-z0-9+\/=]*){{2}}{_GAP}-----END {_KEY_LABEL})?"
    r"|AGE-SECRET-KEY-1[A-Z0-9]{58,}"
)

# Not a placeholder such as `${PASSWORD}`, `<password>` or `****`. The value stops at `&`, which could start a command.
_URL_PASSWORD = (
    r""":\/\/[^\s:\/?#"'<>\[]*:(?P<value>(?:[^\s\/?"'`<>()|;&@$%*{\[]|%[0-9A-Fa-f]{2})[^\s\/?"'`<>()|;&]*)"""
    r"""(?:&[^\s\/?"'`<>()|;]*)?@"""
)
_AUTHORIZATION = (
    r"""(?i)(?P<lookbehind>(?:\bbearer|\bauthorization["']?[:=] *["']?(?:basic|token)) +)"""
    r"(?:[\w.~+\/-]*\d[a-z][\w.~+\/-]{14,}|[\w.~+\/-]{14,}\d[a-z][\w.~+\/-]*)=*"
)


def _not_ending_in(*words: str) -> str:
    """The end of any word but these, ignoring case. RE2 has no negative look-behind."""
    last = sorted({word[-1] for word in words})
    longer = [(letter, [word[:-1] for word in words if word[-1] == letter]) for letter in last]
    options = [rf"[^\W_{''.join(last)}]", *(_not_ending_in(*rest) + letter for letter, rest in longer if all(rest))]
    return f"(?:{'|'.join(options)})"


# How the name of a secret ends. The agent needs the tokens that page through results, and they are no secret.
_WORD_START = r"(?:^|[^\w-]|--|\\n)"
_PASSWORD_NAME = (
    rf"(?:(?i:pass(?:word|wd|phrase)|[^\W_][_.-](?:pass|pwd?)|{_WORD_START}pass)|[a-z]Pass|(?i:dbpass)|;Pwd|\bpwd)"
)
_NOT_PAGING = _not_ending_in("page", "next", "ation", "sync", "srf", "sor", "sume", "ncy")
_KEY_KINDS = "api|access|secret|private|auth|signing|encryption|master|app|admin|license|subscription"
_TOKEN_NAME = (
    rf"(?:(?i:secret(?:_key_base)?|credentials?|_auth|(?:{_KEY_KINDS})[_.-]?key"
    rf"|(?:{_WORD_START}|{_NOT_PAGING}[_.-]?)token"
    rf"|{_not_ending_in('lic', 'pub', 'gpg', 'che', 'ble', 'ncy', 'ary', 'ion')}(?-i:_KEY))|_PAT)"
)
_QUALIFIER = _not_ending_in("id", "ile", "ath", "dir", "url", "uri", "arn", "ame", "ash")
_NAME = rf"(?:{_PASSWORD_NAME}|{_TOKEN_NAME}|(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]*(?i:{_QUALIFIER}))"

# What stands between a name and its value: in settings and code, after an option, in a Kubernetes `env`, or in XML.
_QUOTE = r"""\\?["']"""
ASSIGN = rf"""(?:(?:{_QUOTE}\]?)?[ \t]*(?::=|=>|[:=]|: str =)[ \t]*|["']?,?\s+"?value"?: *)"""
_OPTION = (
    r"(?:^|\s)--[\w-]*(?i:pass(?:word|phrase)?|secret|(?:api|access|auth|secret)-?(?:key|token))[ \t]+|--token[ \t]+"
)
PASSWORD_OPTION = (
    r"""\b(?:(?:mysql\w*|mariadb) (?:[^\n;|&]* )?-p|sshpass -p ?|(?:docker login|redis-cli) (?:[^\n;|&]* )?-[pa] """
    r"""|curl (?:[^\n;|&]* )?(?:-u|--user)[ =]?["']?[\w.@-]+:|login \S+\s+password """
    r"|(?:WITH|ENCRYPTED|LOGIN) PASSWORD |IDENTIFIED BY |requirepass |setx \w*(?:_KEY|TOKEN|SECRET|PASSWORD) "
    r"|config set \S*(?:_authToken|password) )"
)

# An unquoted value stops at a shell operator, so that no command hides behind it. No value starts like a placeholder.
UNQUOTED = r"""[^\s"'`;|&<>()\\]"""
QUOTED = r"""(?:[^\s"'`\\$]|\$+[^\s"'`\\({])"""
_START = r"[\w!#@^+]"
_SYMBOL = r"[!#$%&*@^]"

# A random value has two signs of chance in one stretch of letters and digits. `readOAuth2Token` has one.
_SIGN = r"(?:[A-Za-z]\d|[A-Z][a-z][A-Z]|\d[a-z][A-Z])"
_SIGNS = rf"{_SIGN}[A-Za-z0-9+\/]*{_SIGN}"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PART = r"[\w+\/~-]"
_RANDOM = rf"(?:{_PART}{{5,}}{_SIGNS}{_PART}*|{_PART}*{_SIGNS}{_PART}{{5,}}|{_UUID})=*"
# Where code cannot stand, a long stretch with one digit will do.
_LONG = rf"{_PART}*(?:[A-Za-z0-9]{{10}}\d|\d[A-Za-z0-9]{{10}}){_PART}*=*"
_END_OF_SETTING = r"""(?P<lookahead>$|[ \t]*[\r\n]|[ \t]+[#\\-]|["'<]|\\n)"""


def _chosen(character: str) -> str:
    """A password that a person may have chosen: it has a digit or a symbol, unlike `your_password_here`."""
    sign = rf"(?:\d|{_SYMBOL})"
    return rf"{_START}(?:{character}{{4,}}{sign}{character}*|{character}*{sign}{character}{{4,}})"


_ENVIRONMENT_PASSWORD = r"(?:PASS(?:WORD|WD|PHRASE)?|_PWD?|SECRET(?:_KEY)?)="
_PASSWORD = (
    rf"(?P<lookbehind>(?:{_PASSWORD_NAME}{ASSIGN}|(?:SECRET|SECRET_KEY) ?= ?|{_OPTION}|{PASSWORD_OPTION}){_QUOTE})"
    rf"{_chosen(QUOTED)}\$*(?P<lookahead>{_QUOTE})"
    rf"|(?P<lookbehind2>{_ENVIRONMENT_PASSWORD}|(?:--|[?&;]|(?:(?m:^)|-D)[\w.]*)(?i:password|pwd)="
    rf"|{_OPTION}|{PASSWORD_OPTION}"
    rf"|<(?i:password)>){_chosen(UNQUOTED)}(?P<lookahead2>$|[\s\"'`;|&<>\\])"
    # In YAML and INI files a value looks like a name in code, unless it has a symbol or ends in a number.
    rf"|(?P<lookbehind3>{_PASSWORD_NAME}{ASSIGN})\w[\w-]{{2,}}(?:{_SYMBOL}{UNQUOTED}*\w{_SYMBOL}*|\d{_SYMBOL}|\d{{4}}|123)"
    + _END_OF_SETTING.replace("lookahead", "lookahead3")
)
_ASSIGNMENT = (
    rf"(?P<lookbehind>{_NAME}(?:{ASSIGN}{_QUOTE}|>)|(?:_KEY|TOKEN|SECRET|PASSWORD|--[\w-]*(?:token|secret|key))="
    rf"|[?&](?i:api_?key|(?:access_)?token|client_secret)=|(?:{_OPTION})(?:{_QUOTE})?"
    rf"""|\bENV \w*{_NAME} +|\bdefine\(["']\w*{_NAME}["'], *["'])"""
    rf"(?:[\w-]+[.:|]){{0,2}}(?:{_RANDOM}|{_LONG})(?:[.:]{_PART}+=*)*(?P<lookahead>$|[^\w(\[.]|\.(?:$|\s))"
    # Without quotes, it is code if a bracket, a comma or a semicolon follows.
    rf"""|(?P<lookbehind2>{_NAME}{ASSIGN}){_RANDOM}(?:\.{_RANDOM})*(?P<lookahead2>$|[\s"'`\\&<]|\.(?:$|\s))"""
)

PATTERNS = {
    **_ISSUERS,
    "private_key": _PRIVATE_KEY,
    "url_password": _URL_PASSWORD,
    "authorization": _AUTHORIZATION,
    "password": _PASSWORD,
    "assignment": _ASSIGNMENT,
}


def library() -> str:
    """The text of secrets.remit."""
    from textwrap import fill

    lets = (
        f"let {name} = /{source[4:]}/i" if source.startswith("(?i)") else f"let {name} = /{source}/"
        for name, source in PATTERNS.items()
    )
    lists = {"key": [name for name in (*_ISSUERS, "private_key") if name != "jwt"], "credential": list(PATTERNS)}
    filled = (
        f"let {name} = [\n{fill(', '.join(names) + ',', 120, initial_indent='  ', subsequent_indent='  ')}\n]"
        for name, names in lists.items()
    )
    head = "# Keys, tokens and passwords. Generated by `python -m remit_std.credentials`: edit credentials.py instead."
    return "\n\n".join([head, *lets, *filled])


if __name__ == "__main__":
    print(library())
