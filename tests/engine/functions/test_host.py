import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.net.host import MAX_HOST_CHARACTERS
from remit_engine.functions.registry import TESTS
from tests.engine.functions.asking import ask, call, known, same, shown


def host(text):
    return call("host", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Docs.Example.", "docs.example"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("ｄocs。example", "docs.example"),
        ("_dmarc.a-b.example", "_dmarc.a-b.example"),
        ("0x7f.1", "127.0.0.1"),
        ("0177.0.0.1.", "127.0.0.1"),
        ("2130706433", "127.0.0.1"),
        ("[::ffff:127.0.0.1]", "127.0.0.1"),
        ("::FFFF:7f00:1", "127.0.0.1"),
        ("0:0::1", "[::1]"),
        ("a" * MAX_HOST_CHARACTERS, "a" * MAX_HOST_CHARACTERS),
        ("a" * (MAX_HOST_CHARACTERS + 1), None),
        *[
            (text, None)
            for text in [
                *["", ".", "a..b", ".a", "a..", "*.a", "a b", " a", "a\n", "a\tb", "a,b", "a/b", "a@b", "a?", "a#"],
                *["a:80", "[::1]:80", "1.2.3.4:80", "fe80::1%eth0", "1.2.3.256", "a.1", "a／b", "[::1]:[", "\xad"],
            ]
        ],
    ],
)
def test_reading(text, expected):
    assert shown(host(text)) == expected


@pytest.mark.parametrize(
    ("text", "right", "under", "strictly"),
    [
        ("a.docs.example", "Docs.Example.", True, True),
        ("docs.example", "docs.example", True, False),
        ("mydocs.example", "docs.example", False, False),
        ("docs.example.other.test", "docs.example", False, False),
        ("localhost", "127.0.0.0/8", False, False),
        ("10.1.2.3", ["docs.example", "10.0.0.0/8"], True, True),
        ("10.0.0.0", "10.0.0.0/8", True, True),
        ("10.0.0.1", "10.0.0.1", True, False),
        ("10.0.0.1", "10.0.0.1/32", True, False),
        ("11.0.0.0", "10.0.0.0/8", False, False),
        ("10.0.0.1", "::ffff:10.0.0.0/104", True, True),
        ("10.0.0.1", "::/0", False, False),
        ("::1", "0.0.0.0/0", False, False),
        ("fd00::1", "[fc00::]/7", True, True),
        ("a.example", host("example"), True, True),
    ],
)
def test_under(text, right, under, strictly):
    assert ask(host(text), "under", right) is under
    assert ask(host(text), "strictly under", right) is strictly


@pytest.mark.parametrize(
    "literal",
    ["10.0.0.1/8", "10/8", "10.0.0.0/33", "::/129", "10.0.0.0/", "a.example/8", "https://a.example", "*.a.example"],
)
def test_what_is_no_domain_or_network_is_refused(literal):
    assert known(TESTS["under"]["host"].read(literal)) is None


def test_equality():
    assert same(host(host("0x7f.1")), host("::ffff:127.0.0.1")) is True
    assert same(host("a.example"), host("b.example")) is False


# Groups of zeros are what shortening an address can get wrong.
IPV6 = st.lists(st.sampled_from([0, 0, 1, 0xDB8, 0xFE80]), min_size=8, max_size=8).map(
    lambda groups: ipaddress.ip_address(":".join(f"{group:x}" for group in groups))
)


@given(st.ip_addresses(v=4) | IPV6, st.data())
def test_agrees_with_ipaddress(address, data):
    bits = address.max_prefixlen
    near = type(address)(int(address) ^ 1 << data.draw(st.integers(0, bits - 1)))
    network = ipaddress.ip_network((near, data.draw(st.integers(0, bits))), strict=False)
    spellings = [str(address), address.exploded.upper()]
    if address.version == 4:
        spellings += [str(int(address)), hex(int(address)), f"[::ffff:{address}]"]
        spellings.append(".".join(f"0{byte:o}" for byte in address.packed))
    for spelling in spellings:
        assert ipaddress.ip_address(str(host(spelling)).strip("[]")) == address
        assert ask(host(spelling), "under", str(network)) is (address in network)


DOMAINS = st.lists(st.sampled_from(["a", "b", "ab", "a-b"]), min_size=1, max_size=3).map(".".join)


@given(DOMAINS, st.lists(DOMAINS, min_size=1, max_size=8))
def test_the_index_agrees_with_a_scan(domain, domains):
    inside = any(domain.endswith(f".{other}") for other in domains)
    assert ask(host(domain), "strictly under", domains) is inside
    assert ask(host(domain), "under", domains) is (inside or domain in domains)
