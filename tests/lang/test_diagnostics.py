import pytest

from remit_lang.diagnostics.model import did_you_mean

KNOWN = ["has", "failed", "source", "text", "len", "pay", "amount", "USD", "mail.send", "github.get_me"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("amuont", "amount"),
        ("pya", "pay"),
        ("pau", "pay"),
        ("usd", "USD"),
        ("length", "len"),
        ("email_send", "mail.send"),
        ("get_me", "github.get_me"),
        ("failure", "failed"),
        ("mail.sned", "mail.send"),
        ("mail.list", None),
        ("github.set_up", None),
        ("abs", None),
        ("nail", None),
        ("scores", None),
        ("exists", None),
    ],
)
def test_only_a_close_name_is_offered(word, meant):
    assert did_you_mean(word, KNOWN) == (meant and f"did you mean `{meant}`?")
