"""Paths, resolved as text by POSIX or Windows rules, whatever system the engine runs on.

A POSIX file system may or may not ignore case, so an answer that depends on it is unknown. A relative path, or one
that starts with `~`, has a name but no place.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from remit_engine.functions.case import lower_surely
from remit_engine.functions.kinds import FILE_NAME, PATH, STRING, Value
from remit_engine.functions.paths.file_name import DEPENDS_ON_CASE, FileName
from remit_engine.functions.paths.globs import compile_globs
from remit_engine.functions.prefixes import Prefixes, define_under
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.text.unicode import fold
from remit_engine.unknown import Truth, Unknown

MAX_GLOB_CHARACTERS = 1024  # A match costs the length of the path times that of the glob.
_LONGEST_KEPT = 4096

NOT_A_PATH = Unknown("it is empty or holds NUL")
RELATIVE = Unknown("it is a relative path with no base")
IN_A_HOME = Unknown("it starts with `~`, and the home folder is not known")
MIXED = Unknown("a Windows path has a POSIX base")
ABOVE_ROOT = Unknown("a Windows path climbs above its root")
ALIAS = Unknown("a Windows path names a device, or has a final dot, a final space or a `:stream` in a segment")
NOT_A_GLOB = Unknown("a glob for a path starts at a root or with `**`, and holds no `..`")
GLOB_TOO_LONG = Unknown(f"a glob for a path is longer than {MAX_GLOB_CHARACTERS} characters")

_is_windows = re.compile(r"[A-Za-z]:|\\\\").match
_has_alias = re.compile(r":|(?:[^./]\.\.?|\.\.\.| )(?:/|\Z)").search
_share = re.compile(r"//(?![.?]+(?:/|\Z))[^/]+(?:/(?!\.+(?:/|\Z))[^/]+(?:/|\Z)|/?\Z)").match


class Path(Value, kind=PATH):
    """`root` is `/`, `C:/` or `//server/share/`, or says why there is none. `rest` has a slash after each segment."""

    __slots__ = ("rest", "root", "windows")

    def __init__(self, root: str | Unknown, rest: str, windows: bool = False) -> None:
        self.root = root
        self.rest = rest
        self.windows = windows

    def __str__(self) -> str:
        text = f"{'' if isinstance(self.root, Unknown) else self.root}{self.rest[:-1]}"
        return text.replace("/", "\\") if self.windows else text

    def identity(self) -> tuple[str, str] | Unknown:
        key = self.key()
        return key if isinstance(key, Unknown) else (fold(key), key)

    def key(self) -> str | Unknown:
        """Equal only for paths that surely are the same. It starts with `/` only on POSIX."""
        if isinstance(self.root, Unknown):
            return self.root
        if self.windows:
            return lower_surely(self.root.replace("//", "\\") + self.rest)
        return self.root + self.rest


@define("path", STRING, gives=PATH, doc="A path, with `.`, `..` and `//` resolved as text.")
def read_path(text: str) -> Path | Unknown:
    if not text or "\0" in text:
        return NOT_A_PATH
    if text[0] == "/":
        return Path("/", _resolve(text[1:])[0])
    if _is_windows(text):
        return _read_windows(text.replace("\\", "/"), None)
    return _unplaced(IN_A_HOME if text[0] == "~" else RELATIVE, text)


@define("path", STRING, STRING, gives=PATH, doc="A path, taken from this base if it is relative.", costly=True)
@define("path", STRING, PATH, gives=PATH, doc="A path, taken from this base if it is relative.", costly=True)
def read_path_from(text: str, base: str | Path) -> Path | Unknown:
    folder = read_path(base) if isinstance(base, str) else base
    if isinstance(folder, Unknown):
        return folder
    if not text or "\0" in text:
        return NOT_A_PATH
    if folder.windows:
        text = text.replace("\\", "/")
        return _unplaced(IN_A_HOME, text, windows=True) if text[0] == "~" else _read_windows(text, folder)
    if text[0] in "/~":
        return read_path(text)
    if _is_windows(text):
        return MIXED
    if isinstance(folder.root, Unknown):
        return _unplaced(folder.root, folder.rest + text)
    return Path("/", _resolve(folder.rest + text)[0])


@define("path", PATH, gives=PATH, doc="The path itself.")
def _same_path(path: Path) -> Path:
    return path


@define(
    "relative", PATH, STRING, gives=STRING,
    doc="The path from a folder, as `./a/b`, if it lies within that folder. Otherwise the whole path.",
)  # fmt: skip
def _relative(path: Path, base: str) -> str:
    outer, inner = _folder_key(base) if len(base) < _LONGEST_KEPT else _read_key(base), path.key()
    if isinstance(outer, Unknown) or isinstance(inner, Unknown) or not inner.startswith(outer):
        return str(path)
    return "/".join([".", *path.rest.split("/")[-1 - inner.count("/", len(outer)) : -1]])


@define(".name", PATH, gives=FILE_NAME, doc="The last segment.")
def _name(path: Path) -> FileName:
    return FileName(path.rest[:-1].rpartition("/")[2], path.windows)


def _resolve(text: str) -> tuple[str, int]:
    """The segments that remain, each with a slash after it, and how far they climbed above their start."""
    framed = f"/{text}/"
    if "//" not in framed and "./" not in framed:
        return framed[1:], 0
    kept: list[str] = []
    climbs = 0
    for segment in text.split("/"):
        if segment == "..":
            if kept:
                kept.pop()
            else:
                climbs += 1
        elif segment and segment != ".":
            kept.append(segment)
    return "/".join([*kept, ""]), climbs


def _unplaced(why: Unknown, text: str, windows: bool = False) -> Path | Unknown:
    if windows and _has_alias(text):
        return ALIAS
    rest, climbs = _resolve(text)
    return Path(why, "../" * climbs + rest or "./", windows)


def _read_windows(text: str, base: Path | None) -> Path | Unknown:
    """`text` has forward slashes, and starts with a drive or a server unless there is a base."""
    root, rest = (RELATIVE, "") if base is None else (base.root, base.rest)
    if text.startswith("//"):
        share = _share(text)
        if share is None or _has_alias(share[0]):
            return ALIAS
        root, text = f"{share[0].removesuffix('/')}/", text[share.end() :]
    elif _is_windows(text):
        drive, text = f"{text[0].upper()}:/", text[2:]
        if text.startswith("/"):
            root = drive
        elif root == drive:
            text = rest + text
        else:
            root = RELATIVE  # `D:notes` starts from that drive's own current folder.
    elif text[0] != "/":
        text = rest + text
    if isinstance(root, Unknown):
        return _unplaced(root, text, windows=True)
    if _has_alias(text):
        return ALIAS
    rest, climbs = _resolve(text)
    return ABOVE_ROOT if climbs else Path(root, rest, windows=True)


def _read_key(item: str | Path) -> str | Unknown:
    path = read_path(item) if isinstance(item, str) else item
    return path if isinstance(path, Unknown) else path.key()


_folder_key = lru_cache(maxsize=16)(_read_key)


def _test_with_case(exact: Callable[[str], object], folded: Callable[[str], object]) -> Callable[[Path], Truth]:
    def test(path: Path) -> Truth:
        key = path.key()
        if isinstance(key, Unknown):
            return key
        if exact(key):
            return True
        return DEPENDS_ON_CASE if folded(fold(key)) else False

    return test


@define_under(PATH, "a folder", _read_key)
def _under(strictly: bool, keys: Sequence[str]) -> Callable[[Path], Truth]:
    return _test_with_case(Prefixes(keys, strictly).cover, Prefixes(map(fold, keys), strictly).cover)


def _read_glob(item: str | Path) -> str | Unknown:
    """A glob is spelt as a key is."""
    text = str(item)
    if len(text) > MAX_GLOB_CHARACTERS:
        return GLOB_TOO_LONG
    if ".." in re.split(r"[/\\]", text):
        return NOT_A_GLOB
    if text.startswith("**"):
        return _resolve(text.replace("\\", "/"))[0]
    key = _read_key(item)
    return NOT_A_GLOB if key is RELATIVE or key is IN_A_HOME else key


@define_test(
    "like", PATH, STRING, PATH, read=_read_glob,
    doc="Fits a glob that starts at a root or with `**`. `*` stays within a segment; `**` is any number of segments.",
)  # fmt: skip
def _like(globs: Sequence[str]) -> Callable[[Path], Truth]:
    return _test_with_case(compile_globs(globs), compile_globs([fold(glob) for glob in globs]))
