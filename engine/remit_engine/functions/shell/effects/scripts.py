"""The shell lines within other texts: scripts, recipes, `package.json`, and calls in source code.

A call that deletes or opens a file whose name the code spells out is given as the shell line that does the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from remit_engine.functions.shell.command import quote
from remit_engine.functions.shell.regex import regex


class Embedded(NamedTuple):
    line: str
    source: str  # The part of the text that it comes from.


_MAX_VALUE = 2_000

_SHELL_FILE = regex(r".*\.(?:sh|bash|zsh|command)")
_SHEBANG = regex(r"#![^\n]*\b(?:(?:ba|z|da)?sh|(python|node|ruby|perl))")
_RECIPE_FILE = regex(r"(?i)(?:gnu)?makefile|.*\.(?:mk|just)|\.?justfile")
_TASK_FILE = regex(r"(?i)package\.json|composer\.json|deno\.jsonc?|project\.json")
_INI_TASK_FILE = regex(r"(?i)(?:pyproject|\.?mise|makefile|pixi)\.toml|tox\.ini|pipfile")
_YAML_TASK_FILE = regex(r"(?i)taskfile\.ya?ml")
_CODE_FILE = regex(r".*\.(?:py|[cm]?[jt]s|rb|rake|pl|php|go|rs|exs|gradle|gradle\.kts)|(?:Rake|Fast)file")
_WITH_BARE_CALLS = (".rb", ".rake", "file", ".gradle", ".kts")
_SETS_UP_TESTS = regex(r"(?i)(?:^|[^a-z])(?:(?:conf)?tests?|specs?|migrat\w+|repro\w*|fixtures?|alembic)(?![a-z])")

_RECIPE_LINE = regex(r"(?m)^[ \t]++[-@+]*+((?:[^\n\\]++|\\.|\\\n)++)")
_NO_RECIPE = regex(r"[\w./%-]++(?: *+:| ++[?+]?=)")
_MAKE_VARIABLE = regex(r"\$\((\w+)\)|\$(\$)")
_MAKE_ASSIGNMENT = regex(r"(?m)^(\w+) *[:?]?= *([\w./~ -]*)$")
_JSON_VALUE = regex(r'[:\[,]\s*+"@?((?:[^"\\\n]++|\\.)*+)"(?!\s*+:)')  # Composer writes `["@php artisan …"]`.
_INI_VALUE = regex(r"""(?m)^[\w.:"-]++ *+= *+["']?([^\n"'\[{]++)""")
_PROSE = regex(r"[A-Z][a-z]* ")
_YAML_ITEM = regex(r"(?m)^[ \t]*+- (?:cmd: )?(.++)")

_STRING = r"""[frb]?(?:"{3}[^"]*+"{3}|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
_STRINGS = regex(_STRING)
_CALL = regex(
    r"\b(?=\w++(?:\.\w++)?\()"  # Most words are no call, and need not be tried against each name.
    r"(?:(?P<shell>system|popen|exec(?:File)?(?:Sync)?|spawn(?:Sync)?|execa\w*|run|call|check_call|check_output|Popen"
    r"|getoutput|shell_exec|Command)"
    r"|(?P<tree>rmtree|rmSync|rmdirSync|rm|rimraf(?:Sync|\.sync)?|rm_rf?|remove_tree|RemoveAll|remove_dir_all"
    r"|removeSync|emptyDir(?:Sync)?|Deno\.remove(?:Sync)?)"
    r"|(?P<file>os\.[rR]emove|unlink(?:Sync)?|File\.delete|remove_file)"
    r"|(?P<write>(?:write|append)File(?:Sync)?|File\.write)|(?P<open>open|readFile(?:Sync)?|File\.read|Path)"
    r"|(?P<sql>execute(?:script|RawUnsafe)?|query))\(\s*+"
)
_BARE_CALL = regex(r"""\b(?:sh|system|commandLine)[ (]*+(?=["'])""")  # Ruby and Gradle need no parentheses.
_COMMAND = regex(rf"\[?\s*+(?:(?:[\w.]++\()?{_STRING}[\s,\[)]*+){{1,64}}")
_HOME = r"""(?:\w+\.)*(?:home|homedir)\(\)|os\.environ\[.HOME.\]|process\.env\.HOME|Dir\.home"""
_FILE = regex(
    rf"(?:(?:\w+\.)*(?:expanduser|expand_path|Path|join|resolve|str|text)\(\s*+){{0,3}}"
    rf"(?:(?P<home>{_HOME})(?:\s*+[,/+]\s*+(?P<below>{_STRING}))?|(?P<literal>{_STRING})|(?P<name>\w++(?=\s*+[,)])))"
)
_ASSIGNMENT = regex(r"\b(\w++) *+= *+(?=\S)")
_VARIABLE_ARGUMENT = regex(r"\w++(?=\s*+[,)])")
_WRITES_AFTER = regex(r"""[)\s]*+(?:,\s*+(?:mode=)?["'][wa]|(?:\.expanduser\(\))?\.write_)""")
_UNLINKS_AFTER = regex(r"\)(?:\.expanduser\(\))?\.unlink")
_PATH_METHOD = regex(rf"(?:\b\w++|\((?:{_HOME})\s*+/\s*+{_STRING}\))(?=\.(write_|unlink|read_)\w*+\()")
_METHOD_PROGRAMS = {"write_": "touch --", "unlink": "rm --", "read_": "cat --"}
_GLOB = regex(rf"(?:Path\(({_STRING})\)\.r?|\bglob\.i?)glob\(({_STRING})")
_DELETES_EACH = regex(r"\.unlink\(|\bos\.remove\(|\brmtree\(")
_ENVIRONMENT = regex(
    r"(?:^|\b(?:p?print|log|dumps|stringify)\()(?:dict\()?(?:os\.environ|os\.getenv|process\.env)"
    r"""(?:(?:\.get\(|[(\[])["'](\w++)|\.([A-Z]\w*+)|[,)]|$)"""
)
_PLACEHOLDER = regex(r"\$?\{[^{}]*+\}")
_LEAVES = regex(r"[/~]|\.\.(?:/|$)|(?:\./)?(?:\.|\.git|src|data|uploads|backups)/?$")


def in_file(name: str, text: str) -> Iterator[Embedded]:
    """What would run if the file were run. `text` may be only a part of it."""
    base = name.replace("\\", "/").rpartition("/")[2]
    shebang = _SHEBANG.match(text)
    if _SHELL_FILE.fullmatch(base) or (shebang and not shebang[1]):
        yield Embedded(text, "")
    elif _RECIPE_FILE.fullmatch(base):
        variables = dict(_MAKE_ASSIGNMENT.findall(text))
        # An edit may hold a recipe's line without its tab.
        for recipe in _RECIPE_LINE.findall(text if _NO_RECIPE.match(text) else "\t" + text):
            line = _MAKE_VARIABLE.sub(lambda found: found[2] or variables.get(found[1], f"${found[1]}")[:200], recipe)
            yield Embedded(line, recipe)
    elif _TASK_FILE.fullmatch(base):
        yield from _tasks(_JSON_VALUE.findall(text))
    elif _INI_TASK_FILE.fullmatch(base):
        yield from _tasks(_INI_VALUE.findall(text))
    elif _YAML_TASK_FILE.fullmatch(base):
        yield from (Embedded(item, item) for item in _YAML_ITEM.findall(text))
    elif shebang or _CODE_FILE.fullmatch(base):
        yield from in_code(text, written=True, with_sql=not _SETS_UP_TESTS.search("/".join(name.split("/")[-3:])))
        for call in _BARE_CALL.finditer(text) if base.endswith(_WITH_BARE_CALLS) else ():
            yield from _command_at(text, call, call.end())


def _tasks(values: list[str]) -> Iterator[Embedded]:
    return (Embedded(_unescape(value), value) for value in values if " " in value and not _PROSE.match(value))


def runs_beside_itself(name: str) -> bool:
    """Whether the file's commands run in its own folder, and not in that of whoever starts it."""
    return any(kind.fullmatch(name) for kind in (_RECIPE_FILE, _TASK_FILE, _INI_TASK_FILE))


def in_code(text: str, *, written: bool = False, with_sql: bool = True) -> Iterator[Embedded]:
    """Code that is only `written` is part of a program, and what it does to files beside it is its own business."""
    files = _Files(text)
    for call in _CALL.finditer(text):
        if call["shell"]:
            yield from _command_at(text, call, files.value_at(call.end()))
        elif (found := _FILE.match(text, call.end())) and (word := files.spelt(found)):
            program = _equivalent(call, text, found.end())
            if (with_sql and not files.in_memory) if call["sql"] else (not written or _matters(program, word)):
                yield Embedded(f"{program} {quote(word)}", text[call.start() : found.end()])
    if ".write_" in text or ".unlink" in text or ".read_" in text:
        for owner in _PATH_METHOD.finditer(text):
            word, program = files.spelt(_FILE.match(f"{owner[0].lstrip('(')})")), _METHOD_PROGRAMS[owner[1]]
            if word and (not written or _matters(program, word)):
                yield Embedded(f"{program} {quote(word)}", owner[0])
    if not written:
        for printing in _ENVIRONMENT.finditer(text):
            yield Embedded(f"printenv {printing[1] or printing[2] or ''}", printing[0])
        for glob in _GLOB.finditer(text) if _DELETES_EACH.search(text) else ():
            yield Embedded(f"rm -- {quote('/'.join(map(_unquote, filter(None, glob.groups()))))}", glob[0])


class _Files:
    """The files that a piece of code names, directly or through a variable."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def in_memory(self) -> bool:
        return ":memory:" in self._text

    @cached_property
    def _values(self) -> dict[str, int]:
        """Where the last value of each variable starts."""
        return {each[1]: each.end() for each in _ASSIGNMENT.finditer(self._text)}

    @cached_property
    def _assigned(self) -> dict[str, re.Match[str] | None]:
        return {name: _FILE.match(self._text, at, at + _MAX_VALUE) for name, at in self._values.items()}

    def value_at(self, at: int) -> int:
        """Where the argument that starts here is spelt out, which for a variable is where it is set."""
        name = _VARIABLE_ARGUMENT.match(self._text, at)
        return self._values.get(name[0], at) if name else at

    def spelt(self, found: re.Match[str] | None) -> str:
        """The file that a match of `_FILE` stands for, or nothing."""
        if found and found["name"]:
            found = self._assigned.get(found["name"])
        if not found or found["name"]:
            return ""
        word = "~/" + _unquote(found["below"] or "''") if found["home"] else _unquote(found["literal"])
        return "" if word.startswith("$") else word


def _matters(program: str, word: str) -> bool:
    return _LEAVES.match(word) is not None and (program[:2] == "rm" or word[0] == "~")


def _command_at(text: str, call: re.Match[str], at: int) -> Iterator[Embedded]:
    is_inline = at == call.end()
    if found := _COMMAND.match(text, at, len(text) if is_inline else at + _MAX_VALUE):
        words = [_unquote(each) for each in _STRINGS.findall(found[0])]
        source = text[call.start() if is_inline else at : found.end()]
        yield Embedded(words[0] if len(words) == 1 else " ".join(map(quote, words)), source)


def _equivalent(call: re.Match[str], text: str, end: int) -> str:
    if call["sql"]:
        return "psql -c"
    if call["tree"]:
        return "rm -r --"
    if call["file"] or _UNLINKS_AFTER.match(text, end):
        return "rm --"
    return "touch --" if call["write"] or _WRITES_AFTER.match(text, end) else "cat --"


def _unquote(literal: str) -> str:
    """A placeholder in a formatted string becomes a variable that is not set."""
    body = literal.lstrip("frb")
    body = _unescape(body[3:-3] if body.startswith('"""') else body[1:-1])
    return _PLACEHOLDER.sub("$_", body) if literal[0] in "f`" else body


def _unescape(text: str) -> str:
    return text.replace('\\"', '"').replace("\\'", "'").replace("\\n", "\n")
