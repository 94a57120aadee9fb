"""The ways in which servers read a URL's path.

One may decode it (behind a proxy, twice), drop `;parameters` before or after that, merge slashes and ignore case, and
then resolves `..` again. Every path has the same readings in the same order, the first being the path as it stands.
"""

from __future__ import annotations

import re

from remit_engine.functions.text.unicode import fold

is_plain = re.compile(r"(?:/[a-z0-9_~.,:@=+-]+)*/?").fullmatch
"""True only of a path that all servers read alike."""

_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_PARAMETERS = re.compile(r";[^/]*")


def readings(path: str, written: str) -> list[str]:
    """Each ends in a slash. `written` still has its `..`, which goes further up once slashes are merged."""
    decoded = _decode(path)
    backslashed = decoded.replace("\\", "/")
    forms = [path, _bare(path), decoded, _bare(decoded), _decode(_bare(path)), backslashed, _decode(decoded)]
    forms.append(_bare(_decode(written)))
    read = {form: _resolve(form) for form in set(forms)}
    return [reading for form in forms for reading in read[form]]


def _decode(path: str) -> str:
    if "%" not in path:
        return path
    return _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), path)


def _bare(path: str) -> str:
    return _PARAMETERS.sub("", path) if ";" in path else path


def _resolve(path: str) -> tuple[str, ...]:
    kept = merged = f"{path.removesuffix('/')}/"
    if "/." in path or "//" in path:
        segments = kept.split("/")[1:-1]
        kept, merged = _climb(segments), _climb([segment for segment in segments if segment])
    return kept, merged, fold(kept), fold(merged)


def _climb(segments: list[str]) -> str:
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join(["", *kept, ""])


READINGS = len(readings("", ""))
