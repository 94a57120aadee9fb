import fnmatch
import ntpath
import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.paths.path import MAX_GLOB_CHARACTERS
from remit_engine.functions.registry import TESTS
from remit_engine.functions.text.pattern import compile_pattern
from tests.engine.functions.asking import ask, call, known, same, shown


def path(*parts):
    return call("path", *parts)


def name(*parts):
    return call(".name", path(*parts))


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["/a//b/./c/../"], "/a/b"),
        (["//a"], "/a"),
        (["/../.."], "/"),
        (["/a./.../b\\c"], "/a./.../b\\c"),
        (["x/../../y", "/a/b"], "/a/y"),
        (["/y", "/a"], "/y"),
        (["/y", "relative"], "/y"),
        ([""], None),
        (["/a\0"], None),
        (["", "/a"], None),
        (["a", ""], None),
        (["c:/a\\..\\B"], "C:\\B"),
        (["\\\\srv\\share\\a\\.."], "\\\\srv\\share\\"),
        (["\\\\srv\\.hidden\\a"], "\\\\srv\\.hidden\\a"),
        (["..\\b", "C:\\a\\x"], "C:\\a\\b"),
        (["/b", "C:\\a"], "C:\\b"),
        (["c:b", "C:\\a"], "C:\\a\\b"),
        (["//srv/share/b", "C:\\a"], "\\\\srv\\share\\b"),
        (["C:\\a", "/repo"], None),
        (["\\\\srv\\share", "/repo"], None),
        (["C:\\.."], None),
        (["\\\\srv\\share\\..\\other"], None),
        (["\\\\srv\\..\\other"], None),
        (["C:\\a.\\b"], None),
        (["C:\\a \\b"], None),
        (["C:\\a\\..."], None),
        (["C:\\a\\.. \\b"], None),
        (["a::$DATA", "C:\\a"], None),
        (["ab:stream", "C:\\a"], None),
        (["\\\\?\\C:\\a"], None),
        (["\\\\.\\pipe\\a"], None),
    ],
)
def test_reading(parts, text):
    assert shown(path(*parts)) == text


@pytest.mark.parametrize(
    ("text", "folders", "under", "strictly"),
    [
        ("/srv/app/x", "/srv/app", True, True),
        ("/srv/app/", "/srv/app", True, False),
        ("/srv/app-old", "/srv/app", False, False),
        ("/srv/app/../x", "/srv/app", False, False),
        ("/srv/APP/x", "/srv/app", None, None),
        ("/srv/APP", "/srv/app", None, False),
        ("/srv/app/X", "/srv/app", True, True),
        ("/srv/STRASSE/x", "/srv/straße", None, None),
        ("/", "/", True, False),
        ("/a/b", ["/a/b", "/a"], True, True),
        ("/a/c", ["/a", "/a/b", "/a-b"], True, True),
        ("/a/b", ["/A", "/a"], True, True),
        ("srv/app", "/", None, None),
        ("~/x", "/", None, None),
        ("/a/b", ["a", "/a"], True, True),
        ("/c", ["a", "/a"], None, None),
        ("c:/ÄPP/x", "C:\\äpp", True, True),
        ("C:\\straße\\x", "C:\\strasse", None, None),
        ("C:\\app", "/", False, False),
        ("C:app", "C:\\", None, None),
        ("\\\\srv\\share\\x", "/", False, False),
        ("/srv/share/x", "\\\\srv\\share", False, False),
        ("\\\\SRV\\share\\x", "\\\\srv", True, True),
    ],
)
def test_under(text, folders, under, strictly):
    assert ask(path(text), "under", folders) is under
    assert ask(path(text), "strictly under", folders) is strictly


def test_paths_serve_as_bases_and_folders():
    assert ask(path(path("x", path("/a"))), "under", [path("/a")]) is True
    assert ask(path("~/x", "/a"), "under", "/a") is None
    assert ask(path("x", "~/a"), "under", "/") is None


@pytest.mark.parametrize(
    ("text", "glob", "fits"),
    [
        ("/a/b.py", "/a/*.py", True),
        ("/a/x/b.py", "/a/*.py", False),
        ("/a/.py", "/a/*.py", True),
        ("/a/b.py", "/a/**/*.py", True),
        ("/a/x/y/b.py", "/a/**.py", True),
        ("/a", "/a/**", True),
        ("/ab", "/a/**", False),
        ("/a", "/a/*", False),
        ("/a/b", "/a?b", False),
        ("/a/[b]", "/a/[b]", True),
        ("/a/b", "/a/[b]", False),
        ("/a\n/.env", "**/.env", True),
        ("/.env", "**/.env", True),
        ("/x.env", "**/.env", False),
        ("/.env", "**/*/.env", False),
        ("/a/.ENV", "**/.env", None),
        ("a/.env", "**/.env", None),
        ("/", "**", True),
        ("C:\\a\\.ENV", "**/.env", True),
        ("C:\\a\\claude.md", "**/CLAUDE.md", True),
        ("\\\\srv\\share\\.git\\x", "**/.git/**", True),
        ("c:/A/b.py", "C:\\a\\*.PY", True),
        ("C:\\a\\b.py", "/**", False),
        ("/a/b.py", "C:\\**", False),
    ],
)
def test_like(text, glob, fits):
    assert ask(path(text), "like", glob) is fits


@pytest.mark.parametrize(
    ("test", "literal"),
    [("under", "src"), ("under", "~/.ssh"), ("under", ""), ("like", "*.py"), ("like", "~/*"), ("like", "/a/*/..")],
)
def test_a_right_side_needs_a_root(test, literal):
    assert known(TESTS[test]["path"].read(literal)) is None


def test_glob_length_limit():
    longest = "/".ljust(MAX_GLOB_CHARACTERS, "a")
    assert ask(path(longest), "like", longest) is True
    assert ask(path(longest), "like", f"{longest}*") is None


def test_a_glob_does_not_backtrack():
    assert ask(path("/a" * 20_000), "like", "**/a/**/a/**/a/**/b") is False
    assert ask(path("/" + "a" * 40_000), "like", "/*a*a*a*a*b") is False


@pytest.mark.parametrize(
    ("text", "expected"),
    [("/a/b/", "b"), ("/", ""), ("~/x/.env", ".env"), ("a/b/..", "a"), (".", "."), ("../..", ".."), ("D:a\\b", "b")],
)
def test_name(text, expected):
    assert shown(name(text)) == expected


@pytest.mark.parametrize(
    ("test", "right"),
    [("like", ".e?v*"), ("starts with", ".en"), ("ends with", "env"), ("matches", compile_pattern(r"\.env"))],
)
def test_a_name_is_unknown_where_case_decides(test, right):
    answers = [ask(name(text), test, right) for text in ("a/.env", "a/.ENV", "C:\\.ENV", "a/.exe")]
    assert answers == [True, None, True, False]


def test_ignoring_case_can_undo_a_match():
    assert ask(name("/ABC"), "matches", compile_pattern("[^a-z]+")) is None
    assert ask(name("/ABC"), "matches", compile_pattern("(?i)abc")) is True


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        (path("/a/./b/"), path("/a/b"), True),
        (path("/a/B"), path("/a/b"), None),
        (path("/a/c"), path("/a/b"), False),
        (path("a"), path("a"), None),
        (path("C:\\A"), path("c:/a"), True),
        (name("/a/.ENV"), call("file name", ".env"), None),
        (name("C:\\.ENV"), call("file name", ".env"), True),
    ],
)
def test_equality(left, right, equal):
    assert same(left, right) is equal


def joined(segments, separator="/"):
    return st.lists(st.sampled_from(segments), max_size=6).map(separator.join)


POSIX = joined(["a", "b", "ab", ".", "..", "", "...", "a.", " "])
WINDOWS = joined(["a", "B", ".", "..", "", "a/b", ".a"], "\\")


def resolved(text):
    return "/" + posixpath.normpath(text).lstrip("/")


@given(POSIX.filter(bool), POSIX, POSIX)
def test_agrees_with_posixpath(text, base, folder):
    expected, folder = resolved(posixpath.join(f"/{base}", text)), f"/{folder}"
    found = path(text, f"/{base}")
    assert str(found) == expected
    assert shown(call(".name", found)) == posixpath.basename(expected)
    assert ask(found, "under", folder) is (posixpath.commonpath([expected, resolved(folder)]) == resolved(folder))


@given(st.sampled_from(["", "\\", "C:", "C:\\", "D:/", "\\\\s\\t\\"]), WINDOWS, st.sampled_from(["C:\\", "\\\\s\\u\\"]))
def test_agrees_with_ntpath(start, rest, root):
    text, base = f"{start}x\\{rest}", f"{root}p\\q"
    found, expected = path(text, base), ntpath.normpath(ntpath.join(base, text))
    if rest.count("..") < 2 and (start, root) != ("C:", "\\\\s\\u\\"):
        assert known(found) is not None
    if known(found) is not None and known(found.key()) is not None:
        assert str(found) == expected
        assert ask(found, "under", base.upper()) is f"{expected}\\".startswith(f"{base}\\")


def fits(segments, glob):
    if not glob:
        return not segments
    if glob[0] == "**":
        return any(fits(segments[skip:], glob[1:]) for skip in range(len(segments) + 1))
    return bool(segments) and fnmatch.fnmatchcase(segments[0], glob[0]) and fits(segments[1:], glob[1:])


@given(
    st.lists(st.sampled_from(["a", "b", "ab", "aba"]), max_size=5),
    st.lists(st.sampled_from(["a", "**", "*", "a*", "*a", "?b*", "*b*a", "*a*"]), max_size=5),
)
def test_like_agrees_with_a_search(segments, glob):
    found = path("/" + "/".join(segments))
    assert ask(found, "like", "/" + "/".join(glob)) is fits(segments, glob)
    assert ask(found, "like", "/".join(["**", *glob])) is fits(segments, ["**", *glob])
