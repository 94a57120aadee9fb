"""Domains and IP addresses, each in one spelling.

Every spelling is read by the WHATWG host parser, never by `ipaddress`, whose answers change between Python versions.
An IPv4 address mapped into IPv6 is that IPv4 address. Nothing is resolved, so a domain is under no network.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ada_url import normalize_url

from remit_engine.functions.kinds import HOST, STRING, Value
from remit_engine.functions.prefixes import Prefixes, define_under
from remit_engine.functions.registry import define
from remit_engine.unknown import Unknown

MAX_HOST_CHARACTERS = 1024  # As written. IDNA takes quadratic time.

NOT_A_HOST = Unknown("it is neither a domain nor an IP address")
HOST_TOO_LONG = Unknown(f"a host is longer than {MAX_HOST_CHARACTERS} characters")
NOT_A_NETWORK = Unknown("it is not a network: an IP address, `/` and a length, with no bit set past that length")

# A last label that starts with a letter cannot be a number, so the parser would leave such a domain as it is.
PLAIN_DOMAIN = r"(?:[a-z0-9_-]++\.)*[a-z][a-z0-9_-]*+"
_is_plain_domain = re.compile(PLAIN_DOMAIN).fullmatch
_is_domain = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z0-9_-]+").fullmatch
_is_ipv4 = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+").fullmatch
_is_length = re.compile(r"[0-9]{1,3}").fullmatch
_has_delimiter = re.compile(r"[\x00-\x20/\\?#@]").search
_MAPPED = "0" * 80 + "1" * 16
_BITS = {str(byte): f"{byte:08b}" for byte in range(256)}


class Host(Value, kind=HOST):
    """`key` is a domain backwards between dots, or `4` or `6` and then an address's bits."""

    __slots__ = ("key", "text")

    def __init__(self, text: str, key: str) -> None:
        self.text = text
        self.key = key

    def __str__(self) -> str:
        return self.text

    def identity(self) -> tuple[str, str]:
        return self.text, ""


@define("host", STRING, gives=HOST, doc="A domain (lower case, IDNA, no final dot) or an IP address in any spelling.")
def read_host(text: str) -> Host | Unknown:
    if len(text) > MAX_HOST_CHARACTERS:
        return HOST_TOO_LONG
    if _is_plain_domain(text):
        return read_plain_domain(text)
    if _has_delimiter(text):
        return NOT_A_HOST
    if ":" in text and not (text[0] == "[" and text[-1] == "]"):
        text = f"[{text}]"  # Also makes a port an error.
    try:
        text = normalize_url(f"http://{text}/")[len("http://") : -1]
    except ValueError:
        return NOT_A_HOST
    if text[0] == "[":
        return _ipv6(text)
    if _is_ipv4(text):
        return _ipv4(text)
    text = text.removesuffix(".")
    return read_plain_domain(text) if _is_domain(text) else NOT_A_HOST


@define("host", HOST, gives=HOST, doc="The host itself.")
def _same_host(host: Host) -> Host:
    return host


def read_plain_domain(text: str) -> Host:
    return Host(text, f".{text[::-1]}.")


def _ipv4(text: str) -> Host:
    a, b, c, d = text.split(".")
    return Host(text, f"4{_BITS[a]}{_BITS[b]}{_BITS[c]}{_BITS[d]}")


def _ipv6(text: str) -> Host:
    head, _, tail = text[1:-1].partition("::")
    before, after = ("".join(group.zfill(4) for group in part.split(":")) for part in (head, tail))
    digits = before + after.zfill(32 - len(before)) if tail else before.ljust(32, "0")
    bits = f"{int(digits, 16):0128b}"
    if bits.startswith(_MAPPED):
        return _ipv4(".".join(map(str, bytes.fromhex(digits[24:]))))
    return Host(text, f"6{bits}")


def _read_key(item: str | Host) -> str | Unknown:
    if isinstance(item, str) and "/" in item:
        return _read_network(item)
    host = read_host(item) if isinstance(item, str) else item
    return host if isinstance(host, Unknown) else host.key


def _read_network(text: str) -> str | Unknown:
    address, _, digits = text.partition("/")
    host = read_host(address)
    if isinstance(host, Unknown) or host.key[0] == "." or not _is_length(digits):
        return NOT_A_NETWORK
    length = int(digits)
    if host.key[0] == "4" and ":" in address:
        length -= len(_MAPPED)
    if not 0 <= length < len(host.key) or "1" in host.key[1 + length :]:
        return NOT_A_NETWORK
    return host.key[: 1 + length]


@define_under(HOST, "a domain, an address or a CIDR network", _read_key)
def _under(strictly: bool, keys: Sequence[str]) -> Callable[[Host], bool]:
    cover = Prefixes(keys, strictly).cover
    return lambda host: cover(host.key) is not None
