import pytest

import remit_std
from remit_std import credentials
from tests.std.credentials import SAMPLES
from tests.std.probing import probe


def test_every_pattern_has_a_sample():
    assert {*SAMPLES, "password"} == set(credentials.PATTERNS)


def test_the_library_is_generated_from_its_source():
    assert remit_std.read("secrets") == credentials.library() + "\n"


@pytest.mark.parametrize(
    "line",
    [
        "POSTGRES_PASSWORD=#", "export ACME_TOKEN=#", "DB_PASS='#'", "MYSQL_PWD=# mysql", "  password: #", "pass = #",
        '{"db_password": "#"}', '{\\"token\\": \\"#\\"}', "vendor_token: #", 'os.environ["X_SECRET"] = "#"',
        "login --password # -v", "login --token=#", "mysql -u app -p# shop", "curl -u ann:# localhost", "MAPS_KEY=#",
        "Server=db;Password=#;", "<password>#</password>", "- name: DB_PASSWORD\n  value: #", ":_authToken=#",
        "machine a.example login ann password #", '"Env": ["A=1", "REDIS_PASSWORD=#", "B=2"]', "?api_key=#&n=1",
        "ENV API_TOKEN #", "define('DB_PASSWORD', '#');", "API_KEY_2=#", "spring.datasource.password=#",
        "CREATE USER app WITH PASSWORD '#';", "ALTER USER app IDENTIFIED BY '#';", "requirepass #", 'setx API_KEY "#"',
        "npm config set _authToken #",
    ],
)  # fmt: skip
def test_a_value_is_found_by_its_name(line):
    secret = "k7Qw" + "2xVb9LmT4rZc"
    assert probe("find(args.s, secrets.credential) == args.found")(line.replace("#", secret), [secret])


@pytest.mark.parametrize("line", ["PGPASSWORD='#' psql", "DB_PASSWORD=#", "password: #", '"password": "#"'])
@pytest.mark.parametrize("secret", ["Vx7!" + "rainy9Kettle", "Summer" + "2026", "p4ss$" + "word#"])
def test_a_chosen_password_is_found_whole(line, secret):
    assert probe("find(args.s, secrets.password) == args.found")(line.replace("#", secret), [secret])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_credential_is_found_by_its_own_name_and_by_the_list(name):
    before, secret, _ = SAMPLES[name]
    finds = probe(f"find(args.s, secrets.{name}) == args.found and args.s contains secrets.credential")
    assert finds(f"Use {before}{secret}@here", [secret]) is True
    assert finds(f"é\n{before}{secret[:3]}\u200b{secret[3:]}@", [secret]) is True


@pytest.mark.parametrize(
    "text",
    [
        *(miss for _, _, misses in SAMPLES.values() for miss in misses),
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "id: 123e4567-e89b-12d3-a456-426614174000",
        "git@host.example:team/repo.git",
        "const accessToken = readOAuth2AccessTokenFromStore(id);",
        "secret = base64EncodedSecretFromTheVault",
        "secretKey: this.s3SecretAccessKeyForUploads,",
        "secret: Base64UrlEncodedSha256Secret;",
        "f(SECRET_KEY=settings.S3_KEY2)",
        "TOKEN_ID=a1B2c3D4e5F6g7H8",
        '{"password": "string?"}',
        "token: OAuth2PasswordBearerToken",
        "connect(password=hashed_password_sha256)",
        "api_key = decode_base64url_v2_key(raw)",
        'password = "your_password_here"',
        "DB_PASSWORD=${DB_PASSWORD_2}",
        "OLDPWD=/home/ann2/src",
        '{"nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", "next_token": "a1B2c3D4e5F6g7H8"}',
        "The secret: always salt the water.",
    ],
)
def test_near_misses(text):
    assert probe("args.s contains secrets.credential")(text) is False
