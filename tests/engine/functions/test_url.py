import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.net.host import MAX_HOST_CHARACTERS
from tests.engine.functions.asking import ask, call, known, same, shown


def url(*parts):
    return call("url", *parts)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["HTTPS://u:p@A.example./x/../y z?q=1#f"], ["https", "a.example", "443", "/y%20z", "q=1"]),
        (["http://a.example@b.test:81"], ["http", "b.test", "81", "/", ""]),
        (["http://a.example#@b.test"], ["http", "a.example", "80", "/", ""]),
        (["http://[::1]:0/@a"], ["http", "[::1]", "0", "/@a", ""]),
        (["postgres://0x7f.1/db"], ["postgres", "127.0.0.1", None, "/db", ""]),
        (["git://Bücher.example"], ["git", "xn--bcher-kva.example", None, "", ""]),
        (["http://a..b/"], ["http", None, "80", "/", ""]),
        (["a.example:8443/x", "https"], ["https", "a.example", "8443", "/x", ""]),
        (["ftp://a.example", "https"], ["ftp", "a.example", "21", "/", ""]),
        (["b.test/?u=http://a.example", "https"], ["https", "b.test", "443", "/", "u=http://a.example"]),
    ],
)
def test_parts(parts, expected):
    assert [shown(call(f".{part}", url(*parts))) for part in ("scheme", "host", "port", "path", "query")] == expected


@pytest.mark.parametrize(
    "parts",
    [
        *[[text] for text in ("", "a.example", "/x", "mailto:a@b.example", "file:///etc", "data:,a://b", "git:///x")],
        *[[f"https://a.example/{character}"] for character in "\\\t\n\0\x7f\x85"],
        ["https://a.example:65536"],
        ["", "https"],
        ["a.example", "https://b.test/"],
    ],
)
def test_refused(parts):
    assert known(url(*parts)) is None


def test_only_the_host_is_limited_in_length():
    long = "a" * MAX_HOST_CHARACTERS
    assert shown(call(".host", url(f"https://{long}@{long}/{long}"))) == long
    assert known(url(f"https://{long}a/")) is None


@pytest.mark.parametrize(
    ("path", "under", "strictly"),
    [
        ("/v1", True, False),
        ("/v1/?x=/y", True, False),
        ("/v1/A%20b;c//d", True, True),
        ("/v1/group%2Fproject", True, True),
        ("/x/../v1/a", True, True),
        ("/v10", False, False),
        ("/V2/a%20b", False, False),
        ("/v1/%2e%2e/admin", False, False),
        ("/V1/a", None, None),
        ("/%761/a", None, None),
        ("//v1/a", None, None),
        ("/v1//", True, None),
        ("/v1;x/a", None, None),
        ("/x/..%2Fv1/a", None, None),
        ("/v1/..%2Fadmin", None, None),
        ("/v1/..%5Cadmin", None, None),
        ("/v1/..%252Fadmin", None, None),
        ("/v1/..;/admin", None, None),
        ("/v1/..%3B/admin", None, None),
        ("/v1//..%2Fadmin", None, None),
        ("/v1//../admin", None, None),
    ],
)
def test_under_a_path(path, under, strictly):
    for base in ("https://api.example/v1", "https://API.example:443/v1/"):
        assert ask(url(f"https://api.example{path}"), "under", base) is under
        assert ask(url(f"https://api.example{path}"), "strictly under", base) is strictly


@pytest.mark.parametrize(
    ("text", "base", "under"),
    [
        ("https://a.example/..%2F..;/X", "https://a.example", True),
        ("http://a.example/", "https://a.example", False),
        ("https://a.example:4433/", "https://a.example", False),
        ("https://b.a.example/", "https://a.example", False),
        ("https://a.example/Café/x", "https://a.example/Café", True),
        ("https://a.example/acme/x", "https://a.example/Acme", None),
        ("postgres://2130706433/db", "postgres://127.0.0.1", True),
        ("https://a..example/", "https://a.example", None),
    ],
)
def test_under(text, base, under):
    assert ask(url(text), "under", base) is under
    assert ask(url(url(text)), "under", [url(base)]) is under


def test_equality():
    assert same(url("https://A.example.:443"), url("https://a.example/")) is True
    assert same(url("https://a.example/?x"), url("https://a.example/")) is False


URLS = st.lists(st.sampled_from(["a", "A", "b", "", "%61", "a;x", "..%2Fa", ".."]), max_size=3).map(
    lambda segments: "https://a.example/" + "/".join(segments)
)


@given(URLS, st.lists(URLS, min_size=1, max_size=4))
def test_a_list_never_knows_more_than_its_items(text, bases):
    each = [ask(url(text), "under", base) for base in bases]
    together = ask(url(text), "under", bases)
    assert (together is False) == all(answer is False for answer in each)
    assert together is not True or True in each
