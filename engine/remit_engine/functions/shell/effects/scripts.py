"""The shell lines within other texts: scripts, recipes, `package.json`, and calls in source code.

A call that deletes or opens a file whose name the code spells out is given as the shell line that does the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from remit_engine.functions.shell.command import quote
from remit_engine.functions.shell.regex import regex


class Embedded(NamedTuple):
    line: str
    source: str  # The part of the text that it comes from.


_SHELL_FILE = regex(r".*\.(?:sh|bash|zsh|command)")
_SHEBANG = regex(r"#![^\n]*\b(?:(?:ba|z|da)?sh|(python|node|ruby|perl))")
_RECIPE_FILE = regex(r"(?i)(?:gnu)?makefile|.*\.(?:mk|just)|\.?justfile")
_TASK_FILE = regex(r"(?i)package\.json|composer\.json|deno\.jsonc?|project\.json")
_YAML_TASK_FILE = regex(r"(?i)taskfile\.ya?ml")
_CODE_FILE = regex(r".*\.(?:py|[cm]?[jt]s|rb|rake|pl|php|go|rs|exs)|Rakefile")
_SETS_UP_TESTS = regex(r"(?i)(?:^|[^a-z])(?:(?:conf)?tests?|specs?|migrat\w+|repro\w*|fixtures?|alembic)(?![a-z])")

_RECIPE_LINE = regex(r"(?m)^[ \t]++[-@+]*+((?:[^\n\\]++|\\.|\\\n)++)")
_MAKE_VARIABLE = regex(r"\$\((\w+)\)|\$(\$)")
_MAKE_ASSIGNMENT = regex(r"(?m)^(\w+) *[:?]?= *([\w./~ -]*)$")
_JSON_VALUE = regex(r'"[^"\n]*+"\s*+:\s*+"((?:[^"\\\n]++|\\.)*+)"')
_YAML_ITEM = regex(r"(?m)^[ \t]*+- (?:cmd: )?(.++)")

_STRING = r"""[frb]?(?:"{3}[^"]*+"{3}|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
_STRINGS = regex(_STRING)
_CALL = regex(
    r"\b(?:(?P<shell>system|popen|exec(?:File)?(?:Sync)?|spawn(?:Sync)?|execa\w*|run|call|check_call|check_output|Popen"
    r"|getoutput|shell_exec|Command)"
    r"|(?P<tree>rmtree|rmSync|rmdirSync|rm|rimraf(?:Sync|\.sync)?|rm_rf?|remove_tree|RemoveAll|remove_dir_all"
    r"|removeSync|emptyDir(?:Sync)?)"
    r"|(?P<file>os\.[rR]emove|unlink(?:Sync)?|File\.delete|remove_file)"
    r"|(?P<write>(?:write|append)File(?:Sync)?|File\.write)|(?P<open>open|readFile(?:Sync)?|File\.read|Path)"
    r"|(?P<sql>execute(?:script|RawUnsafe)?|query))\(\s*+"
)
_COMMAND = regex(rf"\[?\s*+(?:{_STRING}[\s,\[]*+){{1,64}}")
_HOME = r"""(?:\w+\.)*(?:home|homedir)\(\)|os\.environ\[.HOME.\]|process\.env\.HOME|Dir\.home"""
_FILE = regex(
    rf"(?:(?:\w+\.)*(?:expanduser|expand_path|Path|join|resolve|str|text)\(\s*+){{0,3}}"
    rf"(?:(?P<home>{_HOME})(?:\s*+[,/+]\s*+(?P<below>{_STRING}))?|(?P<literal>{_STRING})|(?P<name>\w++(?=\s*+[,)])))"
)
_ASSIGNMENT = regex(r"\b(\w++) *+= *+(?=\S)")
_WRITES_AFTER = regex(r"""[)\s]*+(?:,\s*+(?:mode=)?["'][wa]|(?:\.expanduser\(\))?\.write_)""")
_UNLINKS_AFTER = regex(r"\)(?:\.expanduser\(\))?\.unlink")
_PRINTS_ENVIRONMENT = regex(r"\b(?:p?print|log|dumps|stringify)\((?:dict\()?(?:os\.environ|process\.env)[,)]")
_PLACEHOLDER = regex(r"\$?\{[^{}]*+\}")
_LEAVES = regex(r"[/~]|\.\.(?:/|$)|(?:\.|\.git|src)/?$")


def in_file(name: str, text: str) -> Iterator[Embedded]:
    """What would run if the file were run. `text` may be only a part of it."""
    base = name.replace("\\", "/").rpartition("/")[2]
    shebang = _SHEBANG.match(text)
    if _SHELL_FILE.fullmatch(base) or (shebang and not shebang[1]):
        yield Embedded(text, "")
    elif _RECIPE_FILE.fullmatch(base):
        variables = dict(_MAKE_ASSIGNMENT.findall(text))
        # An edit may hold a recipe's line without its tab.
        for recipe in _RECIPE_LINE.findall("\t" + text):
            line = _MAKE_VARIABLE.sub(lambda found: found[2] or variables.get(found[1], f"${found[1]}")[:200], recipe)
            yield Embedded(line, recipe)
    elif _TASK_FILE.fullmatch(base):
        yield from (Embedded(_unescape(value), value) for value in _JSON_VALUE.findall(text) if " " in value)
    elif _YAML_TASK_FILE.fullmatch(base):
        yield from (Embedded(item, item) for item in _YAML_ITEM.findall(text))
    elif shebang or _CODE_FILE.fullmatch(base):
        yield from in_code(text, written=True, with_sql=not _SETS_UP_TESTS.search("/".join(name.split("/")[-3:])))


def runs_beside_itself(name: str) -> bool:
    """Whether the file's commands run in its own folder, and not in that of whoever starts it."""
    return _RECIPE_FILE.fullmatch(name) is not None or _TASK_FILE.fullmatch(name) is not None


def in_code(text: str, *, written: bool = False, with_sql: bool = True) -> Iterator[Embedded]:
    """Code that is only `written` is part of a program, and what it does to files beside it is its own business."""
    assigned: dict[str, int] | None = None
    if not written and (printing := _PRINTS_ENVIRONMENT.search(text)):
        yield Embedded("printenv", printing[0])
    for call in _CALL.finditer(text):
        if call["shell"]:
            if found := _COMMAND.match(text, call.end()):
                words = [_unquote(each) for each in _STRINGS.findall(found[0])]
                line = words[0] if len(words) == 1 else " ".join(map(quote, words))
                yield Embedded(line, text[call.start() : found.end()])
            continue
        found = _FILE.match(text, call.end())
        if found and found["name"]:
            if assigned is None:
                assigned = {each[1]: each.end() for each in _ASSIGNMENT.finditer(text)}
            value = _FILE.match(text, assigned.get(found["name"], len(text)))
        else:
            value = found
        if not found or not value or value["name"]:
            continue
        word = "~/" + _unquote(value["below"] or "''") if value["home"] else _unquote(value["literal"])
        program = _equivalent(call, text, found.end())
        if program == "psql -c":
            keep = with_sql and ":memory:" not in text
        else:
            keep = not written or (_LEAVES.match(word) is not None and (program[:2] == "rm" or word[0] == "~"))
        if keep and word and word[0] != "$":
            yield Embedded(f"{program} {quote(word)}", text[call.start() : found.end()])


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
