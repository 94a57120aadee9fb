"""Which servers there are: a command, a URL, or the entries of a client's `mcpServers` file."""

from __future__ import annotations

import ipaddress
import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from remit.errors import InputError
from remit.extras import needs_extra
from remit.hosts.mcp import wire
from remit.hosts.mcp.servers import headers as mcp_headers
from remit.hosts.mcp.servers.connection import Receiver, ServerConnection
from remit.hosts.mcp.servers.process import Command
from remit.policy import read_text

SILENCE_SECONDS = 300
HEADERS_VARIABLE = "REMIT_UPSTREAM_HEADERS"

_SECTIONS = ("mcpServers", "servers")  # The second is VS Code's.
_HTTP_TYPES = ("http", "streamable-http", "streamableHttp")
_URL_KEYS = ("url", "httpUrl", "serverUrl")  # The others are Gemini CLI's and Windsurf's.
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//.*|/\*[\s\S]*?\*/")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}:]+)(:-[^}]*|:[^}]*)?\}")


class Endpoint(Protocol):
    def connect(self, receive: Receiver) -> ServerConnection: ...


class Url(NamedTuple):
    url: str
    headers: Mapping[str, str]
    timeout: float
    via: str | None  # The environment's HTTP proxy.

    def connect(self, receive: Receiver) -> ServerConnection:
        from remit.hosts.mcp.servers.http import HttpConnection

        return HttpConnection(self.url, self.headers, self.timeout, self.via, receive)


def chosen_servers(command: Sequence[str], options: Mapping[str, Any]) -> dict[str, Endpoint]:
    """By name, from the command line's `upstream`, `headers`, `servers` and `timeout`. A lone server's name is ""."""
    url, file = options.get("upstream"), options.get("servers")
    timeout = options.get("timeout") or SILENCE_SECONDS
    if sum(map(bool, (command, url, file))) != 1:
        raise InputError("give one of `-- COMMAND…`, `--upstream URL` and `--servers FILE`")
    if options.get("headers") and not url:
        raise InputError("--headers goes with --upstream")
    if file:
        return read_servers(file, timeout)
    if url:
        return {"": _url(url, _given_headers(options.get("headers")), timeout)}
    Command(command).program()
    return {"": Command(command)}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _url(url: str, headers: Mapping[str, str], timeout: float) -> Url:
    with needs_extra("mcp", "A server over HTTP"):
        import aiohttp  # noqa: F401
    from urllib.request import getproxies, proxy_bypass

    try:
        parsed = urlsplit(url := url.strip())
        is_valid = parsed.scheme in ("http", "https") and parsed.hostname and parsed.port != 0 and url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("a server's URL is `http://` or `https://`, a host, and perhaps a port and a path")
    if "@" in parsed.netloc:
        raise InputError("a server's URL may not hold a credential; send it as an `Authorization` header")
    for name, value in headers.items():
        if not mcp_headers.NAME.fullmatch(name):
            raise InputError("a header's name is one word, such as `Authorization`")
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"the header `{name}` may hold only printable ASCII")
    is_direct = is_loopback(parsed.hostname or "") or proxy_bypass(parsed.netloc)
    via = None if is_direct else getproxies().get(parsed.scheme)
    return Url(url, {name: value.strip() for name, value in headers.items()}, timeout, via)


def _given_headers(file: str | None) -> dict[str, str]:
    """Each line is `Name: value`. No message quotes one, since it holds a credential."""
    texts = {HEADERS_VARIABLE: os.environ.get(HEADERS_VARIABLE, ""), **({file: _read(file)} if file else {})}
    headers = {}
    for place, text in texts.items():
        for number, line in enumerate(text.splitlines(), 1):
            name, colon, value = line.strip().partition(":")
            if line.strip() and not name.startswith("#"):
                if not (colon and mcp_headers.NAME.fullmatch(name)):
                    raise InputError(f"{place}:{number}: a header is written as `Name: value`")
                headers[name.lower()] = value.strip()
    return headers


def _read(file: str) -> str:
    try:
        return read_text(file)
    except UnicodeDecodeError:
        raise InputError(f"{file}: it is not UTF-8; save it in that encoding") from None


def entries_in(text: str) -> dict[str, Any]:
    """The servers that a client's settings list, as they are written. Editors allow comments and a last comma."""
    for ignored in (_COMMENT, _LAST_COMMA):
        text = ignored.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)  # An error keeps its place.
    document = json.loads(text)
    return next(filter(None, (wire.part(document, section) for section in _SECTIONS)), {})


def read_servers(file: str, timeout: float = SILENCE_SECONDS) -> dict[str, Endpoint]:
    """A name is changed, where it must be, into one that can stand after `import … as`.

    An entry that cannot be used is named on standard error and left out, unless that leaves none.
    """
    try:
        entries = entries_in(_read(file))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}:{error.colno}: it is not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{file}: it is nested too deep, or a number in it is too long") from None
    folder = Path(file).absolute().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    variables = {"workspaceFolder": str(workspace), "userHome": os.path.expanduser("~"), **os.environ}
    servers: dict[str, Endpoint] = {}
    names, problems = set(), []
    for written, entry in entries.items():
        if wire.part(entry).get("disabled") is True or _is_this_proxy(entry):
            continue
        name = re.sub(r"[^\w-]|^-|-$|^(?=\d)|^$", "_", written, flags=re.ASCII)
        if name in names:
            raise InputError(f"{file}: two servers would both be called `{name}`; rename one of them")
        names.add(name)
        try:
            servers[name] = _endpoint(wire.part(entry), timeout, variables)
        except InputError as error:
            problems.append(f"{file}: the server `{written}`: {error}")
    if not servers:
        none = f"{file}: it lists no server under `mcpServers`, other than this proxy or disabled ones"
        raise InputError("\n".join(problems) or none)
    for problem in problems:
        wire.log(f"{problem}; it is left out")
    return servers


def _is_this_proxy(entry: object) -> bool:
    """It would start itself without end."""
    words = str(wire.part(entry).get("args"))
    return "proxy" in words and "--servers" in words


def _endpoint(entry: Mapping[str, Any], timeout: float, variables: Mapping[str, str]) -> Endpoint:
    expand = partial(_expand, variables)

    def expand_all(key: str) -> dict[str, str]:
        if not isinstance(entry.get(key) or {}, dict):
            raise InputError(f"`{key}` must map names to strings")
        return {name: expand(value, key) for name, value in wire.part(entry, key).items()}

    kind = entry.get("type") or ("stdio" if "command" in entry else "http")
    if kind == "stdio":
        arguments = entry.get("args") or []
        if not isinstance(arguments, list):
            raise InputError("`args` must be a list of strings")
        if entry.get("envFile"):
            raise InputError("Remit does not read an `envFile`; put its settings in `env`")
        words = [expand(entry.get("command"), "command"), *(expand(word, "args") for word in arguments)]
        return Command(words, expand_all("env"), expand(entry.get("cwd") or "", "cwd") or None)
    if kind not in _HTTP_TYPES:
        raise InputError(f"its type is `{kind}`, and Remit speaks only `stdio` and `http` (Streamable HTTP)")
    key = next((key for key in _URL_KEYS if key in entry), None)
    if key is None:
        raise InputError("it needs a `command` or a `url`")
    return _url(expand(entry[key], key), expand_all("headers"), timeout)


def _expand(variables: Mapping[str, str], text: object, key: str) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`, as clients do."""

    def value_of(found: re.Match[str]) -> str:
        value, rest = variables.get(found[1]), found[2] or ""
        if rest.startswith(":-"):
            return value or rest[2:]
        if value is None or rest:
            raise InputError(f"`{key}` uses `{found[0]}`, which is not set in the environment")
        return value

    if isinstance(text, int | float):  # A port or a flag.
        return json.dumps(text)
    if not isinstance(text, str):
        raise InputError(f"`{key}` must hold only strings" if text is not None else f"`{key}` is missing")
    return _VARIABLE.sub(value_of, text)
