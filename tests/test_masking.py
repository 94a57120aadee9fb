import copy
import subprocess
import sys

import pytest

from remit.masking import mask_secrets
from remit_engine.decision import Redaction
from tests.std.credentials import SAMPLES

MASK = "[redacted]"
TOKEN = SAMPLES["github"][1]


@pytest.mark.parametrize("name", SAMPLES)
def test_only_the_secret_is_masked(name):
    before, secret, _ = SAMPLES[name]
    assert mask_secrets(f"é {before}{secret}@here") == (f"é {before}{MASK}@here", [""])


@pytest.mark.parametrize(
    ("value", "masked", "places"),
    [
        ({"a/b": ["x", f"{TOKEN} {TOKEN}"]}, {"a/b": ["x", f"{MASK} {MASK}"]}, ["/a~1b/1"]),
        ({"db_password": "x", "n": 1}, {"db_password": MASK, "n": 1}, ["/db_password"]),
        ({"apiKey": 1234, "Token": ["x"]}, {"apiKey": MASK, "Token": MASK}, ["/apiKey", "/Token"]),
        (["https://a.example/?api_key=abc123def&n=1"], [f"https://a.example/?api_key={MASK}&n=1"], ["/0"]),
        (["login --password=opensesame; ls"], [f"login --password={MASK}; ls"], ["/0"]),
        (["Authorization: Bearer abc123def"], [f"Authorization: Bearer {MASK}"], ["/0"]),
        (["PASSWORD=$(pwgen) ?page_token=abc123def"], ["PASSWORD=$(pwgen) ?page_token=abc123def"], []),
        ({"keys": {TOKEN: "mine"}}, {"keys": MASK}, ["/keys"]),
        ([f"use {TOKEN[:9]}\u200b{TOKEN[9:]}"], [MASK], ["/0"]),
        ([f"\ud800 {TOKEN}"], [f"\ud800 {MASK}"], ["/0"]),
        (["a" + "\u0301" * 65], [MASK], ["/0"]),
    ],
    ids=range(11),
)
def test_masking(value, masked, places):
    before = copy.deepcopy(value)
    assert mask_secrets(value) == (masked, places)
    assert value == before


@pytest.mark.parametrize(
    "value",
    [None, 5, "", "my password", {"page_token": "x", "token_count": 3}, {"password": "", "secret": True}, ["é\ud800"]],
    ids=range(7),
)
def test_a_clean_value_comes_back_itself(value):
    masked, places = mask_secrets(value)
    assert masked is value
    assert places == []


@pytest.mark.parametrize("separator", ["; ", "&", "|", "\n"])
def test_a_command_cannot_be_hidden_inside_a_secret(separator):
    first, *_, last = SAMPLES["private_key"][1].splitlines()
    command = f"{separator}make publish --all{separator}"
    assert "make publish --all" in mask_secrets(f"echo {first}{command}echo {last}")[0]
    assert "publish" in mask_secrets(f"echo db://a:b{separator}publish{separator}@c")[0]


@pytest.mark.parametrize("line", ["PGPASSWORD='#' psql", 'login --password "#"', '{"password": "#"}', "mysql -p'#' db"])
@pytest.mark.parametrize("secret", ["Vx7!rainy(9)Kettle", "correct horse battery", "abc", "open*se$ame"])
def test_no_part_of_a_quoted_password_is_kept(line, secret):
    assert mask_secrets(line.replace("#", secret))[0] == line.replace("#", MASK)


def test_a_shell_operator_in_a_password_stays_visible():
    assert mask_secrets("echo 'PASSWORD='a1;reboot''")[0] == f"echo 'PASSWORD='{MASK};{MASK}''"


@pytest.mark.parametrize("mark", ["", "+", "-", " "])
def test_a_private_key_is_masked_as_a_list_of_lines(mark):
    lines = [mark + line for line in SAMPLES["private_key"][1].splitlines()]
    masked, _ = mask_secrets(["before", *lines, "after it"], [Redaction("/1")])
    assert masked == ["before", *[MASK] * len(lines), "after it"]


def test_masking_loads_no_parser():
    script = "import sys, remit.masking as m; m.mask_secrets({'secret': 1}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lark", "yaml", "remit_lang", "remit_compiler"} & set(loaded)
