"""What interpreters, package runners and remote shells run. The exact wrappers, such as `sudo`, are the parser's."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from remit_engine.functions.shell.effects.operands import option_set, split
from remit_engine.functions.shell.regex import regex


class Form(Enum):
    COMMAND = auto()  # The words are a command.
    REMOTE = auto()  # The words are a shell line for another machine.
    LINE = auto()  # The first word is a shell line.
    CODE = auto()  # The first word is source code, and the rest are files that it edits in place.
    SCRIPT = auto()  # The first word is a script's file, and the rest are its arguments.
    STDIN = auto()  # It runs what it is fed.


class Nested(NamedTuple):
    form: Form
    words: list[str]


SHELLS = option_set("bash sh dash ash zsh ksh fish")

_VERSIONED = regex(r"(python|pypy|pip|ruby|php|perl|node|lua|gcc|g\+\+|clang|clang\+\+|clang-format)-?[0-9][0-9.]*")
_SOURCE_FILE = regex(r".*\.[cm]?[jt]sx?")


def program_name(spelling: str) -> str:
    """`/usr/bin/python3.12` is `python`, and `@scope/tool@latest` is `tool`."""
    name = spelling.rpartition("/")[2]
    if name.isalpha():
        return name
    name = name.partition("@")[0].removesuffix(".exe") or name
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name


class _Interpreter(NamedTuple):
    inline: tuple[str, ...]  # The options whose value is code.
    valued: frozenset[str]


def _interpreter(inline: str, valued: str = "") -> _Interpreter:
    return _Interpreter(tuple(inline.split()), option_set(f"{inline} {valued}"))


_NODE = _interpreter("-e -p --eval --print", "-r --require --import --loader --env-file --run --input-type -P")
_INTERPRETERS = {
    **dict.fromkeys(("python", "pypy", "ipython", "py"), _interpreter("-c", "-W -X")),
    **dict.fromkeys(("node", "tsx", "ts-node", "vite-node", "zx"), _NODE),
    **dict.fromkeys(("ruby", "perl"), _interpreter("-e -E", "-I -r -M")),
    **dict.fromkeys(("Rscript", "julia", "lua", "elixir"), _interpreter("-e")),
    "php": _interpreter("-r", "-d -c -S -t"),
}
_IDLE = ("--version", "-V", "-v", "--help", "-h", "--test", "--check", "--run", "-S")


def _interprets(name: str, words: list[str]) -> Nested | None:
    inline, valued = _INTERPRETERS[name]
    if inline == ("-c",) and "-m" in words:
        before, module = words[: words.index("-m")], words[words.index("-m") + 1 :]
        given = split(before, valued, stop=True)
        if module and not given.operands and not given.has("-c"):
            return Nested(Form.COMMAND, module)
    given = split(words, valued, stop=True)
    if code := given.values(*inline):
        return Nested(Form.CODE, ["\n".join(code), *(given.operands if given.has("-i") else ())])
    if given.operands and given.operands[0] != "-":
        return None if given.has("--test", "--check", "-c", "-l") else Nested(Form.SCRIPT, given.operands)
    return None if given.has(*_IDLE) else Nested(Form.STDIN, [])


_SHELL_VALUED = option_set("-o -O --rcfile")


def _shell(words: list[str]) -> Nested | None:
    given = split(words, _SHELL_VALUED, stop=True)
    if given.has("-n", "--version", "--help"):
        return None
    if given.has("-c"):
        return Nested(Form.LINE, given.operands[:1] or [""])
    return (
        Nested(Form.STDIN, [])
        if given.has("-s") or given.operands[:1] in ([], ["-"])
        else Nested(Form.SCRIPT, given.operands)
    )


_CONTAINER = (
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --net --platform --mount "
    "--entrypoint -f --file --profile --project-name -l --label -m --memory --cpus --add-host --gpus -h --context"
)
_PACKAGES = "-p --package -w --workspace -F --filter -C --dir --cwd --prefix"
_PYTHON = (
    "--with --python -p --project --directory --extra --group --env-file --package --from --spec -n --name -C -e "
    "--with-requirements --index --prefix"
)

# Programs, their options that take a value, and the words that stand before the command. `_` is any one word.
_RUNNER_ROWS = (
    ("npx bunx pnpx corepack shx cross-env", _PACKAGES, [""]),
    ("npm", _PACKAGES, ["exec", "x"]),
    ("pnpm yarn bun", _PACKAGES, ["exec", "dlx", "x", "workspace _ exec"]),
    ("lerna", "--scope", ["exec"]),
    ("uv", _PYTHON, ["run", "tool run"]),
    ("uvx", _PYTHON, [""]),
    ("poetry pipenv pdm rye pipx conda mamba micromamba", _PYTHON, ["run"]),
    ("bundle rbenv pyenv asdf composer opam stack fnm", "", ["exec"]),
    ("rustup", "", ["run _"]),
    ("direnv", "", ["exec _"]),
    ("dotenv env-cmd", "-e -f -c -v", ["run", ""]),
    ("xvfb-run xcrun", "-s -n --sdk", [""]),
    ("docker podman nerdctl", _CONTAINER, ["exec _", "run _", "compose exec _", "compose run _", "container exec _"]),
    ("docker-compose podman-compose", _CONTAINER, ["exec _", "run _"]),
    ("heroku railway", "-a --app -s --service -e --environment", ["run"]),
)
_RUNNERS = {
    name: (option_set(valued), [start.split() for start in starts])
    for names, valued, starts in _RUNNER_ROWS
    for name in names.split()
}
_SSH_VALUED = option_set("-i -p -o -l -F -J -L -R -D -b -c -E -S -W")
# `pnpm NAME` runs a script or an installed program. These names are its own, although programs have them too.
_OWN_SUBCOMMANDS = option_set("install test link unlink rm env patch set which list ls init help format serve watch")
_BEFORE_A_COMMAND = option_set("run exec -- x")

NESTING = frozenset(
    {*SHELLS, *_INTERPRETERS, *_RUNNERS, "source", ".", "eval", "ssh", "deno", "coverage", "fd", "fdfind"}
)


def _after(start: list[str], words: list[str], valued: frozenset[str]) -> list[str] | None:
    for wanted in start:
        operands = split(words, valued, stop=True).operands
        if not operands or wanted not in ("_", operands[0]):
            return None
        words = operands[1:]
    return split(words, valued, stop=True).operands


def nested_in(name: str, words: list[str], is_listed: Callable[[str], bool]) -> Nested | None:
    """What one of the programs in `NESTING` runs."""
    if name in _INTERPRETERS:
        return _interprets(name, words)
    if name in SHELLS:
        return _shell(words)
    if name in ("source", "."):
        return Nested(Form.SCRIPT, words) if words else None
    if name == "eval":
        return Nested(Form.LINE, [" ".join(words)])
    if name == "ssh":
        return Nested(Form.REMOTE, _after(["_"], words, _SSH_VALUED) or [])
    if name in ("fd", "fdfind"):
        return _for_each_found(words)
    if name in ("deno", "coverage"):
        inline = words[:1] == ["eval"]
        rest = ["-e", *words[1:]] if inline else words[1:]
        return _interprets("node" if name == "deno" else "python", rest) if inline or words[:1] == ["run"] else None
    valued, starts = _RUNNERS[name]
    for start in starts:
        if command := _after(start, words, valued):
            return Nested(
                Form.COMMAND, ["python", *words[-len(command) - 1 :]] if _is_module(words, command) else command
            )
    if name in ("pnpm", "yarn", "bun"):
        command = next(
            filter(None, (_after(start, words, valued) for start in (["run"], ["workspace", "_"], []))), [""]
        )
        if name == "bun" and (_SOURCE_FILE.fullmatch(command[0]) or words[:1] == ["-e"]):
            return _interprets("node", words if words[0] == "-e" else command)
        if is_listed(command[0]) and command[0] not in _OWN_SUBCOMMANDS:
            return Nested(Form.COMMAND, command)
    return None


_FD_RUNS = option_set("-x -X --exec --exec-batch")
_FD_VALUED = option_set("-e -t -d -E -S --extension --type --max-depth --exclude --changed-within --changed-before")


def _for_each_found(words: list[str]) -> Nested | None:
    """`fd PATTERN FOLDER -x COMMAND`, with a glob for each folder in place of the files."""
    at = next((at for at, word in enumerate(words[:-1]) if word in _FD_RUNS), None)
    if at is None:
        return None
    given = split(words[:at], _FD_VALUED)
    pattern, *folders = given.operands or ["."]
    extensions = given.values("-e", "--extension")
    name = f"*.{extensions[0]}" if len(extensions) == 1 else pattern if pattern.isidentifier() else "*"
    command = [word for word in words[at + 1 :] if word not in ("{}", ";")]
    return Nested(Form.COMMAND, command + [f"{folder}/**/{name}" for folder in folders or ["."]])


def _is_module(words: list[str], command: list[str]) -> bool:
    """`uv run -m pytest`"""
    return len(words) > len(command) and words[-len(command) - 1] == "-m"


def guess_wrapped(words: list[str], is_listed: Callable[[str], bool], *, anywhere: bool) -> list[str] | None:
    """The command that a program may be wrapping: a listed program after `--`, `run` or `exec`, or with `anywhere`
    among its first words."""
    for at, word in enumerate(words):
        follows_cue = at > 0 and words[at - 1] in _BEFORE_A_COMMAND
        is_subcommand = word in _OWN_SUBCOMMANDS and word != "rm" and not (follows_cue and words[at - 1] == "--")
        if (follows_cue or (anywhere and at < 4)) and not is_subcommand and is_listed(program_name(word)):
            return words[at:]
    return None


FOLDER_OPTIONS = {
    "git": ("-C",), "make": ("-C", "--directory"), "npm": ("--prefix",), "pnpm": ("-C", "--dir"), "yarn": ("--cwd",),
    "bun": ("--cwd",), "uv": ("--directory",), "poetry": ("-C", "--directory"), "go": ("-C",),
}  # fmt: skip


def without_folders(name: str, words: list[str]) -> tuple[list[str], list[str]]:
    """The folders that options such as `git -C` move the command to, and its other words."""
    options = FOLDER_OPTIONS[name]
    folders: list[str] = []
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        option, equals, value = word.partition("=")
        if option in options:
            folders.append(value if equals else next(remaining, "."))
            continue
        rest.append(word)
        # After git's subcommand `-C` means something else, and after `run` the words are another program's.
        if word in _BEFORE_A_COMMAND if name != "git" else (word[:1] != "-" and rest[-2:-1] != ["-c"]):
            break
    rest += remaining
    return folders, rest
