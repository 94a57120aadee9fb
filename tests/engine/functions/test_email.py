import pytest

from remit_engine.functions.net.email import MAX_EMAIL_CHARACTERS
from tests.engine.functions.asking import call, known, same, shown


def email(text):
    return call("email", text)


@pytest.mark.parametrize(
    ("text", "local", "domain"),
    [
        (" Ann.O'Lee+x@Shop.Example. ", "ann.o'lee+x", "shop.example"),
        ("Ann B. Lee (Sales) <ann@shop.example>", "ann", "shop.example"),
        ("ann@shop.example (Ann)", "ann", "shop.example"),
        ("<ann@shop.example>", "ann", "shop.example"),
        ('"Lee, \\"Ann\\" <ann@shop.example>" <eve@other.test>', "eve", "other.test"),
        ("=?utf-8?q?Ann?= <ann@shop.example>", "ann", "shop.example"),
        ('"ann"@shop.example', "ann", "shop.example"),
        ('"ann lee"@shop.example', '"ann lee"', "shop.example"),
        ("Jörg <JÖRG@bücher.example>", "jörg", "xn--bcher-kva.example"),
        ("ann@[192.0.2.1]", "ann", "192.0.2.1"),
        ("ann@[IPv6:::1]", "ann", "[::1]"),
    ],
)
def test_parts(text, local, domain):
    assert (call(".local", email(text)), shown(call(".domain", email(text)))) == (local, domain)


@pytest.mark.parametrize(
    "text",
    [
        *["", "ann", "ann@", "@shop.example", "a..b@shop.example", "ann@shop..example", "ann@shop.example/x"],
        *[f"eve@other.test{between}ann@shop.example" for between in (",", ";", " ", "\n", "，")],
        "eve,ann@shop.example",
        "eve@other.test@shop.example",
        "eve＠other.test@shop.example",
        '"eve@other.test"@shop.example',
        "eve@other.test <ann@shop.example>",
        "Eve, Ann <ann@shop.example>",
        "<eve@other.test> <ann@shop.example>",
        "Ann <ann@shop.example> eve@other.test",
        "ann@shop.example (eve@other.test)",
        "team: ann@shop.example;",
        "<@other.test:ann@shop.example>",
        '"Ann\r\nBcc: eve@other.test" <ann@shop.example>',
        '"Ann <ann@shop.example>',
        "=?utf-8?q?eve=40other.test=3e?=@shop.example",
        "ann@sh%6fp.example",
        "ann@shop.example\n",
        "mailto:ann@shop.example",
    ],
)
def test_not_exactly_one_address(text):
    assert known(email(text)) is None


def test_length_limit():
    longest = "<a@b.example>".rjust(MAX_EMAIL_CHARACTERS, "n")
    assert shown(email(longest)) == "a@b.example"
    assert shown(email(f"n{longest}")) is None


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("Ann <ANN@Shop.Example>", "ann@shop.example", True),
        ("ann+x@shop.example", "ann@shop.example", False),
        ("\u212aim@shop.example", "kim@shop.example", None),
    ],
)
def test_equality(left, right, equal):
    assert same(email(email(left)), email(right)) is equal
