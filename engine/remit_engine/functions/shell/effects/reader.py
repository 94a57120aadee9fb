"""Walks the commands of a line in order, keeping track of the folder and the variables, and collects their effects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from remit_engine.functions.paths.path import Path, read_path, read_path_from
from remit_engine.functions.shell.command import (
    MAX_COMMANDS,
    MAX_DEPTH,
    MAX_LENGTH,
    Command,
    CommandList,
    OverLimit,
    Unreadable,
    Word,
)
from remit_engine.functions.shell.effects import operands, runners, scripts
from remit_engine.functions.shell.effects.expansion import MAX_VALUES, UNRESOLVED, VARIABLE, expand
from remit_engine.functions.shell.effects.results import Step, TouchedFile
from remit_engine.functions.shell.effects.runners import Form, Nested, program_name
from remit_engine.functions.shell.effects.table import Table
from remit_engine.functions.shell.parsing.builtins import DECLARERS
from remit_engine.functions.shell.parsing.parser import add_command, read_script
from remit_engine.functions.shell.parsing.wrappers import WRAPPERS
from remit_engine.functions.shell.regex import regex
from remit_engine.functions.shell.runs import SYSTEM_FOLDERS

Effects: TypeAlias = dict[str, list[Any]]

_HOME = regex(r"/(?:home|Users)/[^/]+|/root(?=/|$)|[A-Za-z]:[/\\]Users[/\\][^/\\]+")
_SOME_HOME = "/home/~"  # Stands for a home folder that the line's own folder does not reveal.
_NO_FILE = regex(r"/dev/(?:null|zero|u?random|tty|std(?:in|out|err)|fd/.*)|-|")
_INSTALLED = regex(r"(?:node_modules/\.bin|vendor/bin|env[\w.-]*/(?:bin|Scripts))/[^/]+$")
_ASSIGNMENT = regex(r"[A-Za-z_]\w*=")
_SETS_UP_SHELL = regex(r"\$\((?:\S*/)?(?:\w+env|fnm|mise|direnv|conda|brew|opam|ssh-agent)\b[^|;&()]*\)")
_ROOT_IF_UNSET = regex(r"\$\w+/\*?")
_GOES_ON = regex(r"[ \t]*+[;\n]")
_ALL_HERE = ("*", "./*", "./**/*")
_DOWNLOADERS = ("curl", "wget")
_MOVES = frozenset({"cd", "pushd", "popd"})
_SETS = frozenset({"", "read", *DECLARERS})
_ONLY_WHEN_RUN = frozenset({"other", "hidden", "unplaced", "executes", "interprets", "creates", "configured"})


class _Context(NamedTuple):
    """What a script inherits from whatever runs it."""

    folder: Path | None
    parent: Command | None = None
    indirect: bool = False
    source: str = ""  # Stands for the text of each of its commands, where the call does not spell them as they run.
    stdin: Word | Command | None = None


class _Move(NamedTuple):
    """A `cd`, and the folder that the line stays in if it fails."""

    source: str
    left: Path | None


@lru_cache(maxsize=16)
def _folder_and_home(folder: str) -> tuple[Path | None, str]:
    path, home = read_path(folder), _HOME.match(folder)
    return path if isinstance(path, Path) and isinstance(path.root, str) else None, home[0] if home else _SOME_HOME


def read_effects(text: str, folder: str, table: Table, file: str) -> Effects:
    start, home = _folder_and_home(folder) if len(folder) < 4096 else (None, _SOME_HOME)
    reader = _Reader(table, start, home)
    try:
        if file:
            writer = Step("", "", [], file)
            writer.folder = start
            reader.touch("writes", file, writer, literal=True)
            reader.written(file, text, writer)
        else:
            reader.script(text, _Context(start))
    except Unreadable:
        reader.add("hidden", Step("", "", [], ""))
    return reader.effects


class _Reader:
    def __init__(self, table: Table, start: Path | None, home: str) -> None:
        self.effects = table.empty_result.copy()  # Its lists are shared, so `add` replaces an empty one.
        self._table = table
        self._start = start
        self._home = home
        self._variables: dict[str, list[str]] = {}
        self._moves: list[_Move] = []
        self._text = ""  # Of the script that is being read.
        self._length = self._steps = self._depth = 0

    def add(self, name: str, item: Any) -> None:
        if self.effects[name]:
            self.effects[name].append(item)
        else:
            self.effects[name] = [item]

    def _note(self, name: str, step: Step) -> None:
        if not (step.indirect and name in _ONLY_WHEN_RUN):
            self.add(name, step)

    # Scripts

    def script(self, text: str | Sequence[str], context: _Context) -> None:
        """Read a line, or the words of one command. Past the parser's limits, taken over all scripts, it raises."""
        found = CommandList()
        found.length = self._length
        if self._depth > MAX_DEPTH:
            raise OverLimit
        try:
            if isinstance(text, str):
                read_script(text, found)
            else:
                found.charge(len(text))
                add_command(text, "", found)
        finally:
            self._length = found.length
        self._depth += 1
        outer, self._text = self._text, text if isinstance(text, str) else self._text
        try:
            self._walk(found, context)
        finally:
            self._depth -= 1
            self._text = outer

    def written(self, file: str, text: str, writer: Step) -> None:
        path = self._resolve(file, writer.folder)
        folder = writer.folder
        if path is not None:
            self._variables["0"] = [str(path)]
            if scripts.runs_beside_itself(path.rest[:-1].rpartition("/")[2]):
                folder = self._resolve("..", path)
        self._embedded(scripts.in_file(file, text), writer, folder)

    def _embedded(self, lines: Iterable[scripts.Embedded], parent: Step, folder: Path | None) -> None:
        for line, source in lines:
            context = _Context(folder, parent, True, source)
            # A part of a script may not parse as a whole, although most of its lines do.
            if not self._try(line, context) and "\n" in line:
                for each in line.split("\n"):
                    self._try(each, context)

    def _try(self, line: str, context: _Context) -> bool:
        try:
            self.script(line, context)
        except OverLimit:
            raise
        except Unreadable:
            return False
        return True

    def _walk(self, found: CommandList, context: _Context) -> None:
        self._steps += len(found.commands)
        if self._steps > MAX_COMMANDS:
            raise OverLimit
        folders: dict[tuple[int, ...], Path | None] = {(): context.folder}
        steps: dict[int, Step] = {}
        for command in found.commands:
            scope = command.subshell
            while scope not in folders:
                scope = scope[:-1]
            parent = steps.get(id(command.parent)) if command.parent else None
            step = steps[id(command)] = self._resolve_words(command, parent, folders[scope], found)
            step.folder, step.parent = folders[scope], parent or context.parent
            if context.indirect:
                step.indirect, step.source = True, context.source or step.source
            if command.stdin is not None or context.stdin is not None:
                step.stdin = self._stdin(command, step, steps, found) or context.stdin
            if type(command.program) is not str:
                self._unknown_program(command, step, parent)
                continue
            if command.read_words or command.write_words:
                self._redirections(command, step, found)
            if command.assignments or step.name in _SETS:
                self._assignments(command, step, found)
            if step.name in _MOVES:
                folders[command.subshell] = self._move(step)
            elif step.spelling in found.functions:
                if isinstance(step.stdin, Step) and step.stdin.spelling == step.spelling:  # A fork bomb.
                    self._note("hidden", step)
            elif step.spelling:
                self._run(step, command)

    # Words

    def _resolve_words(self, command: Command, parent: Step | None, folder: Path | None, found: CommandList) -> Step:
        words: list[Any] = command.args
        if words != command.words:
            if parent is not None and parent.name in ("find", "xargs"):
                self._variables["_"] = operands.listed_by(parent if parent.name == "find" else parent.stdin)
            words = self._expand(command.words, folder, found)
            self._variables.pop("_", None)
        return Step(command.spelling, program_name(command.spelling), words, command.source)

    def _expand(self, words: Iterable[Word], folder: Path | None, found: CommandList) -> list[str]:
        def variable(name: str) -> list[str] | None:
            if name in found.loops:
                ranged = found.loops.pop(name)
                self._variables[name] = self._expand(ranged, folder, found)[: MAX_VALUES + 1]  # More are as unknown.
            if name in self._variables:
                return self._variables[name]
            usual = {"HOME": self._home, "PWD": str(folder or ""), "TMPDIR": "/tmp", "RANDOM": "0"}.get(name)
            return [usual] if usual else None

        def output(line: str) -> list[str]:
            return self._output(line, folder)

        expanded: list[str] = []
        self._depth += 1
        for word in words:
            if isinstance(word, str):
                expanded.append(word)
            else:
                values = (
                    expand(word.written or UNRESOLVED, variable, output) if self._depth < MAX_DEPTH else [UNRESOLVED]
                )
                self._charge(sum(map(len, values)))
                expanded += values
        self._depth -= 1
        return expanded

    def _charge(self, length: int) -> None:
        self._length += length
        if self._length > MAX_LENGTH:
            raise OverLimit

    def _output(self, line: str, folder: Path | None) -> list[str]:
        """What a substitution prints, for the few commands that usually stand in one."""
        if _SETS_UP_SHELL.fullmatch(f"$({line})"):
            return [":"]
        found = CommandList()
        try:
            self._charge(len(line))
            read_script(line, found)
        except Unreadable:
            return [UNRESOLVED]
        steps: dict[int, Step] = {}
        last = None
        for command in found.commands:
            if command.parent is None and not command.subshell:
                last = steps[id(command)] = self._resolve_words(command, None, folder, found)
                last.stdin = steps.get(id(command.stdin))
                if last.name == "cd":
                    folder = self._resolve(last.strings[-1], folder) if last.strings else None
        if last is None:
            return [UNRESOLVED]
        if last.name == "pwd" or last.strings == ["rev-parse", "--show-toplevel"]:
            return [str((folder if last.name == "pwd" else self._start) or UNRESOLVED)]
        if last.name in ("which", "command", "realpath", "readlink", "dirname", "basename") and last.strings:
            head, _, tail = last.strings[-1].rpartition("/")
            if last.name == "dirname":
                return [head or (UNRESOLVED if "$" in tail else ".")]
            return [tail if last.name == "basename" else last.strings[-1]]
        return {"mktemp": ["/tmp/tmp.0"], "date": ["0"], "seq": ["0"]}.get(last.name) or operands.listed_by(last)

    def _stdin(self, command: Command, step: Step, steps: dict[int, Step], found: CommandList) -> str | Step | None:
        if isinstance(command.stdin, Command):
            return steps.get(id(command.stdin))
        return None if command.stdin is None else " ".join(self._expand([command.stdin], step.folder, found))

    def _assignments(self, command: Command, step: Step, found: CommandList) -> None:
        if step.name == "read":
            names = [word for word in step.strings if word.isidentifier()]
            self._variables |= dict.fromkeys(names, operands.listed_by(step.stdin))
            return
        declared = command.words if step.name in DECLARERS else ()
        assignments: list[str] = []
        for word in (*command.assignments, *declared):
            values = self._expand([word], step.folder, found)
            if target := _ASSIGNMENT.match(values[0]):
                assignments += values
                if step.name in _SETS:
                    self._variables[target[0][:-1]] = [value[target.end() :] for value in values]
        if assignments:
            step.assignments = assignments
            if step.name:
                self._note("configured", step)

    # Files

    def _resolve(self, word: str, folder: Path | None, *, literal: bool = False) -> Path | None:
        if "$" in word and not literal:
            if VARIABLE.match(word):
                return None
            word = VARIABLE.sub("*", word)
        if word[:1] == "~":
            user, _, rest = word.partition("/")
            word = f"{self._home if user == '~' else '/home/' + user[1:]}/{rest}"
        path = read_path(word) if folder is None else read_path_from(word, folder)
        return path if isinstance(path, Path) and isinstance(path.root, str) else None

    def touch(self, effect: str, word: str, step: Step, *, literal: bool = False) -> None:
        if (step.indirect and effect in _ONLY_WHEN_RUN) or (word[:1] in "/-" and _NO_FILE.fullmatch(word)):
            return
        path = self._resolve(word, step.folder, literal=literal)
        if path is None and effect == "reads":  # Its name may still tell what it holds.
            path = self._resolve("/*/" + word, None)
        if path is not None:
            self.add(effect, TouchedFile(path, step))
            if effect == "wipes" and word in _ALL_HERE and (other := self._if_move_fails(word)) is not None:
                self.add(effect, TouchedFile(other, step))
        elif effect == "wipes" and _ROOT_IF_UNSET.fullmatch(word):
            self.add("unplaced", step)  # Even in a script that is only written.
        elif effect not in ("reads", "creates"):
            self._note("hidden" if effect == "executes" else "unplaced", step)

    def _if_move_fails(self, word: str) -> Path | None:
        """`cd build; rm -rf *` goes on where it was, if there is no such folder."""
        if not self._moves or "set -e" in self._text:
            return None
        source, left = self._moves[-1]
        start = self._text.find(source)
        return self._resolve(word, left) if start >= 0 and _GOES_ON.match(self._text, start + len(source)) else None

    def _redirections(self, command: Command, step: Step, found: CommandList) -> None:
        step.read_words = reads = self._expand(command.read_words, step.folder, found)
        step.write_words = writes = self._expand(command.write_words, step.folder, found)
        for file in reads:
            self.touch("reads", file, step)
        for file in writes:
            self.touch("writes", file, step)
            if step.name in _DOWNLOADERS:
                self.touch("downloads", file, step)

    def _move(self, step: Step) -> Path | None:
        targets = [word for word in step.strings if word[:1] != "-" or word == "-"] or ["~"]
        if step.name == "popd" or targets == ["-"]:
            return self._moves.pop().left if self._moves else None
        self._moves.append(_Move(step.source, step.folder))
        # A loop gives several, and the one that counts is one that leads away.
        return self._resolve(max(targets, key=lambda word: word.startswith(("/", "~", "..", "$"))), step.folder)

    # Programs

    def _unknown_program(self, command: Command, step: Step, parent: Step | None) -> None:
        if command.words:
            self._wrapped(step.strings, step)
        elif parent is not None and parent.name in WRAPPERS and parent.name not in (*runners.SHELLS, "find"):
            self._note("hidden", parent)

    def _wrapped(self, words: list[str], step: Step) -> None:
        if _ASSIGNMENT.match(words[0]):
            words = ["env", *words]
        self.script(words, _Context(step.folder, step, step.indirect, stdin=step.stdin))

    def _run(self, step: Step, command: Command, *, is_script: bool = False) -> None:
        name, words, table = step.name, step.strings, self._table
        if "$" in name or "*" in name:
            self._note("hidden", step)
            return
        if name in runners.FOLDER_OPTIONS:
            folders, words = runners.without_folders(name, words)
            for folder in folders:
                step.folder = self._resolve(folder, step.folder)
        kind, is_listed = table.kind_of(name, words), table.lists(name)
        is_script = is_script or (not is_listed and _is_script(step.spelling, step.parent))
        if is_script:
            self.touch("executes", step.spelling, step)
            self._note("interprets", step)
        if kind is not None or is_listed or not is_script:
            self._note(kind or ("hidden" if words and words[0][:1] == "$" and is_listed else "other"), step)
        touches = None if is_script else operands.touched(step)
        for effect, file in operands.outputs_elsewhere(words) if touches is None else touches:
            self.touch(effect, file, step)
        if step.write_words or name == "tee":
            self._written_by(step)
        if name in runners.NESTING and not is_script:
            if (nested := runners.nested_in(name, words, table.lists)) is not None:
                self._nested(nested, step, command)
        elif touches is None and (kind is None or not is_listed or "--" in words) and name not in WRAPPERS:
            if wrapped := runners.guess_wrapped(words, table.lists, anywhere=not is_listed and not is_script):
                step.own_words = len(words) - len(wrapped) + 1
                self._wrapped(wrapped, step)
            elif not is_listed and not is_script:
                for word in words:
                    if word[:1] != "-" and " " not in word:
                        self.touch("reads", word, step)

    def _written_by(self, step: Step) -> None:
        """Look into what `echo`, `cat` and `tee` put into a file."""
        pipe = Step("", "", [], "")
        pipe.stdin = step
        text = step.input_text() if step.name == "tee" else pipe.input_text()
        for file in (step.strings if step.name == "tee" else step.write_words) if text else ():
            self.written(str(file), text or "", step)

    def _nested(self, nested: Nested, step: Step, command: Command) -> None:
        form, words = nested
        if form is Form.STDIN:
            text = step.input_text()
            if step.read_words:
                form, words = Form.SCRIPT, [str(step.read_words[-1])]
            elif text is not None:
                form, words = Form.LINE if step.name in runners.SHELLS else Form.CODE, [text]
            else:
                if isinstance(step.stdin, Step) and step.stdin.name in _DOWNLOADERS:
                    self.add("hidden", step)  # Even in a script that is only written.
                elif step.stdin is not None or step.name in runners.SHELLS:
                    self._note("hidden", step)
                return
        elif form is Form.LINE and command.args == command.words:
            return  # The parser has read it.
        if form is Form.COMMAND:
            self._wrapped(words, step)
        elif form is Form.LINE:
            self.script(words[0], _Context(step.folder, step, step.indirect))
        elif form is Form.REMOTE:
            line, stdin = (" ".join(words), step.stdin) if words else (step.input_text() or "", None)
            self.script(line, _Context(Path("/", "remote/"), step, step.indirect, stdin=stdin))
        elif form is Form.CODE:
            self._note("interprets", step)
            self._embedded(scripts.in_code(words[0]), step, step.folder)
            for file in words[1:]:
                self.touch("writes", file, step)
        else:
            self._script_file(words, step, command)

    def _script_file(self, words: list[str], step: Step, command: Command) -> None:
        if step.name in ("source", "."):
            self.touch("reads", words[0], step)
            if words[0].endswith(("/activate", "/env", "/nvm.sh", "/conda.sh")):
                return
        script = Step(words[0], words[0].rpartition("/")[2], words[1:], step.source)
        script.folder, script.parent, script.indirect, script.stdin = step.folder, step, step.indirect, step.stdin
        self._run(script, command, is_script=True)


def _is_script(spelling: str, parent: Command | None) -> bool:
    """Whether a program that the table does not list is a file of the user's, and not something installed."""
    folder, slash, name = spelling.rpartition("/")
    if not slash:
        return parent is not None and name.endswith((".py", ".sh", ".js", ".ts", ".rb"))  # `uv run a.py`
    return folder not in SYSTEM_FOLDERS and spelling[0] != "@" and not _INSTALLED.search(spelling)
