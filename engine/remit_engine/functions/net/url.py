"""URLs, as a browser reads them.

Text on which parsers disagree is refused. Servers disagree about paths too, so `under` is known only where every
usual reading of the path gives the same answer.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ada_url import normalize_url

from remit_engine.functions.kinds import HOST, NUMBER, STRING, URL, Value
from remit_engine.functions.net.host import HOST_TOO_LONG, MAX_HOST_CHARACTERS, PLAIN_DOMAIN, Host, read_host
from remit_engine.functions.net.url_readings import READINGS, is_plain, readings
from remit_engine.functions.prefixes import Prefixes, define_under
from remit_engine.functions.registry import define
from remit_engine.unknown import Truth, Unknown

NOT_A_URL = Unknown("it is not an absolute URL with a host")
DISPUTED = Unknown("it holds a backslash or a control character, on which URL parsers disagree")
NOT_A_SCHEME = Unknown('the scheme is not a name such as "https"')
NO_PORT = Unknown("it names no port, and its scheme has no usual one")
AMBIGUOUS = Unknown("it depends on how the server reads the path")

_USUAL_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*"
_is_scheme = re.compile(_SCHEME).fullmatch
_has_scheme = re.compile(f"{_SCHEME}://").match
_is_disputed = re.compile(r"[\x00-\x1f\x7f-\x9f\\]").search
_split_written = re.compile(r"[^:]*:/*(?P<authority>[^/?#]*)(?P<path>[^?#]*)").match
# The parser would change nothing in such a URL, unless it has a dot segment or a label in Punycode.
_split_plain = re.compile(rf"(https?)://({PLAIN_DOMAIN})(/[A-Za-z0-9._~/-]*+)?").fullmatch
_split_parsed = re.compile(
    r"([^:]+)://(?:([^@/?#]*)@)?(\[[^]]*\]|[^:/?#]+)(?::([0-9]+))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
).fullmatch


class Url(Value, kind=URL):
    __slots__ = ("fragment", "host", "path", "port", "query", "scheme", "user", "written")

    def __init__(self, written: str, parts: tuple[str, ...]) -> None:
        self.written = written
        self.scheme, self.user, host, port, self.path, self.query, self.fragment = parts
        self.host = read_host(host)
        self.port = int(port) if port else _USUAL_PORTS.get(self.scheme)

    def __str__(self) -> str:
        return self.written

    def identity(self) -> tuple[str, str] | Unknown:
        if isinstance(self.host, Unknown):
            return self.host
        return f"{self.user}@{self.origin()}{self.path or '/'}?{self.query}#{self.fragment}", ""

    def origin(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    def keys(self) -> list[str]:
        """The key for `under` in each reading of the path, or the only one if they cannot differ."""
        origin, path = self.origin(), self.path
        written = _split_written(self.written)
        assert written is not None
        if is_plain(written["path"]) and is_plain(path):
            return [f"{origin}{path.removesuffix('/')}/"]
        return [origin + reading for reading in readings(path, written["path"].rstrip(" "))]


@define("url", STRING, gives=URL, doc="An absolute URL with a host, read as a browser reads it.", costly=True)
def read_url(text: str) -> Url | Unknown:
    if len(text) <= MAX_HOST_CHARACTERS and (plain := _split_plain(text)) and "xn--" not in text and "/." not in text:
        return Url(text, (plain[1], "", plain[2], "", plain[3] or "/", "", ""))
    if _is_disputed(text):
        return DISPUTED
    if len(text) > MAX_HOST_CHARACTERS and _has_long_host(text):
        return HOST_TOO_LONG
    try:
        parts = _split_parsed(normalize_url(text))
    except ValueError:
        return NOT_A_URL
    return Url(text, parts.groups("")) if parts else NOT_A_URL


@define("url", STRING, STRING, gives=URL, doc="A URL, with this scheme if it starts with none.", costly=True)
def read_url_with(text: str, scheme: str) -> Url | Unknown:
    if not _is_scheme(scheme):
        return NOT_A_SCHEME
    return read_url(text if _has_scheme(text) else f"{scheme}://{text}")


@define("url", URL, gives=URL, doc="The URL itself.")
def _same_url(url: Url) -> Url:
    return url


def _has_long_host(text: str) -> bool:
    written = _split_written(text)
    return written is not None and len(written["authority"].rpartition("@")[2]) > MAX_HOST_CHARACTERS


@define(".scheme", URL, gives=STRING, doc="The scheme, in lower case and without its colon.")
def _scheme(url: Url) -> str:
    return url.scheme


@define(".host", URL, gives=HOST, doc="The host, as `host` reads it.")
def _host(url: Url) -> Host | Unknown:
    return url.host


@define(".port", URL, gives=NUMBER, doc="The port, or else the usual one for http, https, ws, wss and ftp.")
def _port(url: Url) -> int | Unknown:
    return NO_PORT if url.port is None else url.port


@define(".path", URL, gives=STRING, doc="The path, with `.` and `..` resolved and still percent-encoded.")
def _path(url: Url) -> str:
    return url.path


@define(".query", URL, gives=STRING, doc="The query, without its `?` and still percent-encoded.")
def _query(url: Url) -> str:
    return url.query


def _read_keys(item: str | Url) -> list[str] | Unknown:
    url = read_url(item) if isinstance(item, str) else item
    if isinstance(url, Unknown):
        return url
    return url.host if isinstance(url.host, Unknown) else url.keys()


def _in_every_reading(keys: list[str]) -> list[str]:
    return keys * READINGS if len(keys) == 1 else keys


@define_under(URL, "a URL with the same scheme, host and port", _read_keys)
def _under(strictly: bool, bases: Sequence[list[str]]) -> Callable[[Url], Truth]:
    by_key = {keys[0]: _in_every_reading(keys) for keys in bases}
    as_parsed = Prefixes(by_key, strictly)
    all_plain = all(len(keys) == 1 for keys in bases)
    indexes = [as_parsed] * READINGS
    if not all_plain:
        indexes = [Prefixes(keys, strictly) for keys in zip(*by_key.values(), strict=True)]

    def test(url: Url) -> Truth:
        keys = _read_keys(url)
        if isinstance(keys, Unknown):
            return keys
        base = as_parsed.cover(keys[0])
        if all_plain and len(keys) == 1:
            return base is not None
        keys = _in_every_reading(keys)
        if base is None:
            return AMBIGUOUS if any(index.cover(key) for index, key in set(zip(indexes, keys, strict=True))) else False
        pairs = set(zip(keys, by_key[base], strict=True))
        return all(key.startswith(outer) and not (strictly and key == outer) for key, outer in pairs) or AMBIGUOUS

    return test
