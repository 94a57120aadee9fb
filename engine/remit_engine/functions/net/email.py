"""E-mail addresses.

Only text that every mail program reads as the same single address is accepted. The standard library's parser guesses
where this one refuses, and its guesses change between Python versions.
"""

from __future__ import annotations

import re

from remit_engine.functions.case import lower_surely
from remit_engine.functions.kinds import EMAIL, HOST, STRING, Value
from remit_engine.functions.net.host import MAX_HOST_CHARACTERS, PLAIN_DOMAIN, Host, read_host, read_plain_domain
from remit_engine.functions.registry import define
from remit_engine.functions.text.unicode import fold
from remit_engine.unknown import Unknown

MAX_EMAIL_CHARACTERS = 4096  # With the name.

NOT_AN_ADDRESS = Unknown("it is not exactly one e-mail address")
TOO_LONG = Unknown(f"an e-mail address is longer than {MAX_EMAIL_CHARACTERS} characters")

_SPECIAL = r'()<>\[\]:;@\\,"'
# Spaces, and characters that become `@`, `,`, `;`, `<` or `>` where a mail program normalises an address.
_LOOK_ALIKE = "\xa0\u037e\u1680\u2000-\u200f\u202f\u205f\u3000\ufe10-\ufe6b\uff02\uff0c\uff1a-\uff20"
_ATOM = rf"[^{_SPECIAL}{_LOOK_ALIKE} .]+"
_DOT_ATOM = rf"{_ATOM}(?:\.{_ATOM})*"
_COMMENT = rf"\([^{_SPECIAL}]*\)"
_ADDRESS = rf'({_DOT_ATOM}|"[^"\\@,;<>{_LOOK_ALIKE}]+")@([^{_SPECIAL} %]+|\[[0-9.]+\]|\[(?i:IPv6):[0-9A-Fa-f:.]+\])'

_split_plain = re.compile(rf"([a-z0-9_+-]++(?:\.[a-z0-9_+-]++)*)@({PLAIN_DOMAIN})").fullmatch  # As most are.
_is_dot_atom = re.compile(_DOT_ATOM).fullmatch
_split_address = re.compile(rf"{_ADDRESS}(?: *{_COMMENT})?").fullmatch
_split_named = re.compile(rf'(?:[^{_SPECIAL}]|"(?:[^"\\]|\\.)*"|{_COMMENT})*<([^<>]*)>').fullmatch
# Even in a quoted name, a line break starts another header.
_has_control = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]").search


class Email(Value, kind=EMAIL):
    __slots__ = ("domain", "local")

    def __init__(self, local: str, domain: Host) -> None:
        self.local = local
        self.domain = domain

    def __str__(self) -> str:
        return f"{self.local}@{self.domain.text}"

    def identity(self) -> tuple[str, str]:
        text = str(self)
        return fold(text), text


@define("email", STRING, gives=EMAIL, doc="Exactly one e-mail address, also as `Name <a@b>`.")
def read_email(text: str) -> Email | Unknown:
    if len(text) > MAX_EMAIL_CHARACTERS:
        return TOO_LONG
    if len(text) <= MAX_HOST_CHARACTERS and (plain := _split_plain(text)):
        return Email(plain[1], read_plain_domain(plain[2]))
    if _has_control(text):
        return NOT_AN_ADDRESS
    text = text.replace("\t", " ").strip(" ")
    if text.endswith(">") and (named := _split_named(text)):
        text = named[1].strip(" ")
    address = _split_address(text)
    # Some mail programs decode `=?utf-8?q?…?=` even here, which can give another address.
    if address is None or "=?" in address[1]:
        return NOT_AN_ADDRESS
    local, domain = address.groups()
    if local[0] == '"' and _is_dot_atom(local[1:-1]):
        local = local[1:-1]
    host = read_host(domain[1:-1].lower().removeprefix("ipv6:") if domain[0] == "[" else domain)
    return NOT_AN_ADDRESS if isinstance(host, Unknown) else Email(lower_surely(local), host)


@define("email", EMAIL, gives=EMAIL, doc="The address itself.")
def _same_email(email: Email) -> Email:
    return email


@define(".local", EMAIL, gives=STRING, doc="What stands before the `@`, in lower case.")
def _local(email: Email) -> str:
    return email.local


@define(".domain", EMAIL, gives=HOST, doc="What stands after the `@`, as `host` reads it.")
def _domain(email: Email) -> Host:
    return email.domain
