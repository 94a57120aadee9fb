"""Finds the e-mail addresses, URLs, hosts, paths and numbers that a text mentions.

Only a whole one counts, never a part of a longer one. Where its ends are in doubt, it is left out. Each search is
linear in the text, and no character class depends on Python's Unicode version.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import filterfalse
from typing import Any

from remit_engine.functions import kinds
from remit_engine.functions.registry import read_as
from remit_engine.origins.words import CLOSERS, OPENERS, SEPARATORS, UNSPACED
from remit_engine.unknown import Unknown

MAX_MENTION_CHARACTERS = 8192

_TOKEN = re.compile(rf"[^\s\"<>`‘’“”«»{SEPARATORS}]+")
_SCHEME = re.compile(r"(?<![A-Za-z0-9+.-])[A-Za-z][A-Za-z0-9+.-]*+://")
_BETWEEN_ADDRESSES = re.compile(r"[,;()\[\]{}]|:(?![0-9]+(?:[/?#]|$))")
_BARE_LINK = re.compile(r"(?:[^\s./?#@:,;()\[\]{}=]++\.)+[^\s./?#@:,;()\[\]{}=]++(?::[0-9]{1,5})?(?=[/?#]|$)")
_IS_NAME_OR_IPV4 = re.compile(r".*\.[^0-9.][^.]+|(?:(?:0|[1-9][0-9]{0,2})\.){3}(?:0|[1-9][0-9]{0,2})").fullmatch
_UNSPACED_BEFORE = re.compile(rf"\A[{UNSPACED}]++(?=[A-Za-z0-9])")
_UNSPACED_AFTER = re.compile(rf"\.[A-Za-z]{{2,}}+(?=[{UNSPACED}])")
_PATH_START = r"(?:/|[A-Za-z]:[\\/]|\\\\)"
_STARTS_AS_PATH = re.compile(_PATH_START).match
_QUOTED_PATH = re.compile(rf"(?<![A-Za-z0-9])(?:\"|`|'|“|‘)({_PATH_START}[^\"`'“”‘’\n]*+)[\"`'”’]")
_NUMBER = re.compile(r"[-+−]?[$€£¥₹₩]?-?((?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|0|[1-9][0-9]*)(?:\.[0-9]+)?)[$€£¥₹₩%]?")
_WHOLE_NUMBER = re.compile("(0|[1-9][0-9]{0,17})[.,]?").fullmatch  # The commonest form, which needs no trimming.
_MAY_BE_NUMBER = re.compile("(?<![A-Za-z0-9])[0-9]++(?![A-Za-z])").search  # Unlike `15th`, or `A4`.
_BETWEEN_NUMBERS = re.compile(rf"[{UNSPACED}()\[\]{{}};|=]|(?<![0-9])[:,]|[:,](?![0-9])")
_DIGIT_GROUPS = re.compile("(?<=[0-9])[\u00a0\u2009\u202f’](?=[0-9])")
_HAS_DIGIT = re.compile("[0-9]").search
_HAS_INNER_DOT = re.compile(r"\.[^\s.]").search
_PAIRS = {")": "(", "]": "[", "}": "{"}


def _may_hold_link(text: str) -> object:
    return _HAS_INNER_DOT(text) or "://" in text


def _tokens(text: str, sign: str) -> Iterator[str]:
    """The runs of text that hold this character, between spaces and what else no address holds."""
    if sign in text:
        for word in text.replace("](", " ").split():
            if sign in word and len(word) <= MAX_MENTION_CHARACTERS:
                yield from (token for token in _TOKEN.findall(word) if sign in token)


def _trim(token: str) -> str:
    """Without the punctuation of the sentence around it. A bracket that it opens itself stays."""
    if token[:1].isalnum() and token[-1].isalnum():
        return token
    token = token.lstrip(OPENERS + "[{").rstrip("?")
    if token[:2] == "**" == token.rstrip(CLOSERS)[-2:]:  # Markdown's bold.
        token = token.rstrip(CLOSERS)[2:-2]
    bare = token.rstrip(CLOSERS + "]}?")
    for character in token[len(bare) : len(bare) + 2]:
        if character in _PAIRS and bare.count(_PAIRS[character]) > bare.count(character):
            bare += character
    return bare + ".." if token[len(bare) - 1 : len(bare) + 2] in ("/..", "\\..") else bare


def _pieces(token: str) -> Iterator[str]:
    """The addresses in a token that is no link, such as `to:ann@shop.example,bob@shop.example`."""
    for piece in _BETWEEN_ADDRESSES.split(token):
        if not piece.isascii():
            piece = _UNSPACED_BEFORE.sub("", piece)
            if end := _UNSPACED_AFTER.search(piece):
                piece = piece[: end.end()]
        yield _trim(piece)


def _link(token: str) -> str | None:
    """The link that a token is or ends in. One without a scheme is read as `https`."""
    token = _trim(token)
    bare = _BARE_LINK.match(token)
    if bare and _IS_NAME_OR_IPV4(bare[0].partition(":")[0]) and bare[0].isascii():
        return f"https://{token}"
    if "://" in token and (scheme := _SCHEME.search(token)):
        start, rest = token[scheme.start() : scheme.end()], token[scheme.end() :]
        end = _UNSPACED_AFTER.search(rest.partition("/")[0])
        return start + (rest[: end.end()] if end and "@" not in rest and "." not in rest[end.end() :] else _trim(rest))
    return None


def _links(text: str) -> Iterator[str]:
    dotted = " ".join([word for word in text.split() if "." in word and "." in word.rstrip(".")])
    for token in dict.fromkeys((*_tokens(dotted, "."), *_tokens(text, "://"))):
        if link := _link(token):
            yield link
        elif not _STARTS_AS_PATH(token):
            for piece in _pieces(token):
                bare = _BARE_LINK.match(piece)
                if bare and _IS_NAME_OR_IPV4(bare[0].partition(":")[0]):
                    yield f"https://{piece}"
                if "/" in piece:  # The rest is that link's path.
                    break


def _emails(text: str) -> Iterator[Any]:
    for token in _tokens(text, "@"):
        if "/" not in token:
            yield from (read_as(kinds.EMAIL, piece) for piece in _pieces(token) if "@" in piece)


def _urls(text: str) -> Iterator[Any]:
    return (read_as(kinds.URL, link) for link in _links(text))


def _hosts(text: str) -> Iterator[Any]:
    for url in _urls(text):
        if not isinstance(url, Unknown):
            yield url.host
    if "localhost" not in text and "::" not in text:
        return
    for token in map(_trim, (*_tokens(text, "localhost"), *_tokens(text, "::"))):
        if token.partition(":")[0] == "localhost":
            yield read_as(kinds.HOST, "localhost")
        elif "::" in token:
            yield read_as(kinds.HOST, token)


def _paths(text: str) -> Iterator[Any]:
    yield from (read_as(kinds.PATH, path) for path in _QUOTED_PATH.findall(text))
    for line in _QUOTED_PATH.sub("\n", text).splitlines():
        tokens = [_trim(token) for token in _TOKEN.findall(line)]
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
            # In `/srv/my files/a.txt`, the first word may be only the start of a path.
            goes_on = ("/" in following or "\\" in following) and not _STARTS_AS_PATH(following)
            if _STARTS_AS_PATH(token) and not goes_on and any(map(str.isalnum, token)):
                yield read_as(kinds.PATH, token)


def _numbers(text: str) -> Iterator[Any]:
    words = (text if text.isascii() else _DIGIT_GROUPS.sub("_", text)).split()
    for token in filter(_HAS_DIGIT, _TOKEN.findall(" ".join(filterfalse(str.isalpha, words)))):
        if whole := _WHOLE_NUMBER(token):
            yield int(whole[1])
        elif "/" not in token and "@" not in token and len(token) <= MAX_MENTION_CHARACTERS and _MAY_BE_NUMBER(token):
            for piece in map(_trim, _BETWEEN_NUMBERS.split(token)):
                if found := _NUMBER.fullmatch(piece):
                    sign = "-" if "-" in piece or "−" in piece else ""
                    yield Decimal(sign + found[1].replace(",", ""))


_FINDERS: dict[str, Callable[[str], Iterator[Any]]] = {
    kinds.EMAIL: _emails,
    kinds.URL: _urls,
    kinds.HOST: _hosts,
    kinds.PATH: _paths,
    kinds.NUMBER: _numbers,
}
MAY_HOLD: dict[str, Callable[[str], object]] = {
    kinds.EMAIL: re.compile("@").search,
    kinds.URL: _may_hold_link,
    kinds.HOST: lambda text: _may_hold_link(text) or "localhost" in text or "::" in text,
    kinds.PATH: re.compile(r"[/\\]").search,
    kinds.NUMBER: _HAS_DIGIT,
}
"""For each kind, a quick test that every text with such a value passes, and most others do not."""

KINDS = (kinds.STRING, *_FINDERS)
"""The kinds of value that `from` can ask about."""


def in_text(kind: str, text: str) -> Iterator[Any]:
    """The values of a kind in a text. Some may be `Unknown`, for what only looked like one."""
    return _FINDERS[kind](text)


def as_field(kind: str, text: str, *, is_searched: bool) -> Iterator[Any]:
    """The value of a kind that a whole string is, if it is one, and `in_text` has not already given it."""
    if kind == kinds.PATH:
        if _STARTS_AS_PATH(text) and "\n" not in text:
            yield read_as(kind, text)
    elif kind == kinds.EMAIL:
        if "@" in text:
            yield read_as(kind, text)
    elif len(text.split(None, 1)) == 1:
        yield from () if is_searched else in_text(kind, text)
        if kind == kinds.URL and "://" in text:
            yield read_as(kind, text)
