"""Which words of a well-known program are files, and what it does to each. A pattern, a filter or a message is none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from remit_engine.functions.shell.effects.expansion import UNRESOLVED
from remit_engine.functions.shell.effects.results import Step
from remit_engine.functions.shell.regex import regex

Touch: TypeAlias = tuple[str, str]
"""One of `results.FILE_LISTS`, and a file as the line spells it."""

_BROAD_GLOB = regex(r"(?:^|/)[^/*?]{0,2}[*?][^/]*/?$|\*\*")
_REMOTE = regex(r"[\w.@-]{2,}:")
_LEAVES = regex(r"[/~$]|\.\.(?:/|$)")
_OUTPUT_OPTION = regex(r"(?i)-o|--?(?:out(?:put)?(?:-?(?:dir|file|path))?|target(?:-dir)?|dest(?:ination)?|basetemp)")


class Arguments(NamedTuple):
    options: dict[str, list[str]]  # By spelling, with each value. One that takes no value has an empty list.
    operands: list[str]

    def has(self, *names: str) -> bool:
        return not self.options.keys().isdisjoint(names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


def split(words: list[str], valued: frozenset[str], *, stop: bool = False) -> Arguments:
    """As getopt does, but an unlisted option takes no value. With `stop`, options end at the first operand."""
    options: dict[str, list[str]] = {}
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word[:1] != "-" or word == "-":
            operands.append(word)
            if stop:
                break
        elif word == "--":
            break
        elif word[1] == "-" or word in valued:
            name, equals, value = word.partition("=")
            given = options.setdefault(name, [])
            if equals or name in valued:
                given.append(value if equals else next(remaining, ""))
        else:
            for end, letter in enumerate(word[1:], 2):
                given = options.setdefault("-" + letter, [])
                if "-" + letter in valued:
                    given.append(word[end:] or next(remaining, ""))
                    break
    operands += remaining
    return Arguments(options, operands)


def option_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


Reader: TypeAlias = Callable[[Arguments], Iterator[Touch]]


def _each(effect: str, skip: int = 0) -> Reader:
    return lambda given: ((effect, file) for file in given.operands[skip:])


def _sorts(given: Arguments) -> Iterator[Touch]:
    yield from _each("reads")(given)
    yield from (("writes", file) for file in given.values("-o", "--output"))


def _converts(given: Arguments) -> Iterator[Touch]:
    return zip(("reads", "writes"), given.operands, strict=False)


def _after_script(given: Arguments) -> list[str]:
    """The first operand is a pattern or a script, unless an option gave one."""
    return given.operands[not given.has("-e", "-f", "--regexp", "--file", "--expression", "--from-file") :]


def _searches(given: Arguments) -> Iterator[Touch]:
    if given.has("--files", "-l", "-L", "-c", "-q", "--files-with-matches", "--count", "--quiet"):
        return  # It shows nothing of what the files hold.
    globs = [glob for glob in given.values("--include", "-g", "--glob", "--iglob") if not glob.startswith("!")]
    yield from (("reads", file) for file in (*_after_script(given), *given.values("-f", "--file"), *globs))


def _edits(given: Arguments) -> Iterator[Touch]:
    if given.operands[:1] == [""]:  # BSD's `sed -i ''`
        given = given._replace(operands=given.operands[1:])
    effect = "writes" if given.has("-i", "-I", "--in-place", "--inplace") else "reads"
    return ((effect, file) for file in _after_script(given))


def _queries(given: Arguments) -> Iterator[Touch]:
    """`jq --arg NAME VALUE` leaves a value among the operands, and `yq eval` a subcommand."""
    skipped = len(given.values("--arg", "--argjson")) + (given.operands[:1] in (["e"], ["eval"]))
    return _edits(Arguments({name: [] for name in given.options if name != "-e"}, given.operands[skipped:]))


def _removes(given: Arguments) -> Iterator[Touch]:
    recursive = given.has("-r", "-R", "--recursive")
    return (("wipes" if recursive or _BROAD_GLOB.search(file) else "deletes", file) for file in given.operands)


def _transfers(source_effect: str) -> Reader:
    def read(given: Arguments) -> Iterator[Touch]:
        targets = given.values("-t", "--target-directory")
        sources = given.operands if targets else given.operands[:-1]
        mirrors = any(name.startswith("--del") for name in given.options) and not given.has("-n", "--dry-run")
        yield from ((source_effect, file) for file in sources if source_effect and not _REMOTE.match(file))
        for target in (targets or given.operands[-1:]) if sources else ():
            if not _REMOTE.match(target):
                yield "wipes" if mirrors else "writes", target

    return read


def _dd(given: Arguments) -> Iterator[Touch]:
    effects = {"if=": "reads", "of=": "writes"}
    return ((effects[word[:3]], word[3:]) for word in given.operands if word[:3] in effects)


def _openssl(given: Arguments) -> Iterator[Touch]:
    if given.operands[:1] not in (["x509"], ["verify"]):  # A certificate is no secret.
        yield from (("reads", file) for file in given.values("-in", "-inkey"))
    yield from (("writes", file) for file in given.values("-out", "-keyout"))


def _remit(given: Arguments) -> Iterator[Touch]:
    formats = given.operands[:1] == ["fmt"] and not given.has("--check", "--diff")
    return (("writes", file) for file in (given.operands[1:] if formats else given.values("-o", "--output")))


def _tar(given: Arguments) -> Iterator[Touch]:
    operands, letters, archives = given.operands, "", given.values("-f", "--file")
    if not given.has("-c", "-x", "-t", "--create", "--extract", "--list") and operands:  # `tar czf a.tgz src`
        letters, archives, operands = operands[0], operands[1:2], operands[2:]
    if "c" in letters or given.has("-c", "--create"):
        yield from (("writes", file) for file in archives)
        yield from (("wipes" if given.has("--remove-files") else "reads", file) for file in operands)
    elif "x" in letters or given.has("-x", "--extract"):
        yield from (("writes", folder) for folder in given.values("-C", "--directory") or ["."])


def _zip(given: Arguments) -> Iterator[Touch]:
    return (("reads" if at else "writes", file) for at, file in enumerate(given.operands))


def _unzip(given: Arguments) -> Iterator[Touch]:
    if not given.has("-l", "-p", "-t", "-v"):
        yield from (("writes", folder) for folder in given.values("-d") or ["."])


def _requests(outputs: tuple[str, ...], *, saves_by_default: bool) -> Reader:
    def read(given: Arguments) -> Iterator[Touch]:
        files = given.values(*outputs)
        if not files and (saves_by_default or given.has("-O", "--remote-name")):
            folder = "".join(f"{each}/" for each in given.values("-P", "--output-dir")[-1:])
            files = [folder + url.partition("?")[0].rpartition("/")[2] for url in given.operands if "://" in url]
        for file in files:
            yield from (("writes", file), ("downloads", file))
        yield from (("reads", file) for file in given.values("-T", "--upload-file", "--post-file", "--body-file"))
        sent = given.values("-d", "--data", "--data-binary", "--json", "-F", "--form")
        yield from (("reads", value.partition("@")[2]) for value in sent if value[:1] == "@" or "=@" in value)

    return read


_GIT_VALUED = option_set("-m -b -B -S -G -e -n --grep --author --format --depth --branch --reference -o --origin")


def _git(given: Arguments) -> Iterator[Touch]:
    subcommand, *rest = given.operands or [""]
    if subcommand not in ("add", "show", "diff", "log", "blame", "cat-file", "rm", "mv", "clone", "init", "worktree"):
        return
    own = split(rest, _GIT_VALUED)
    files = own.operands
    if subcommand in ("rm", "mv"):
        yield from () if own.has("--cached") else (("deletes", file) for file in files)
    elif subcommand in ("clone", "init", "worktree"):
        if subcommand != "worktree" or files[:1] == ["add"]:
            yield from (("creates", file) for file in (files[:1] if subcommand == "init" else files[1:2]))
    elif own.has("-p", "--patch") if subcommand == "log" else not own.has("--stat", "--name-only", "--name-status"):
        yield from (("reads", file.rpartition(":")[2]) for file in files)


def _formats(given: Arguments) -> Iterator[Touch]:
    """Its other words may be subcommands or values, so only those that plainly lie elsewhere count."""
    if not given.has("--check", "--diff", "--dry-run"):
        yield from (("writes", word) for word in given.operands if _LEAVES.match(word) and word[0] != "$")


def _renders(given: Arguments) -> Iterator[Touch]:
    """The last word is the output."""
    return _formats(given._replace(operands=given.operands[1:][-1:]))


def _table(*rows: tuple[str, str, Reader]) -> dict[str, tuple[frozenset[str], Reader]]:
    return {name: (option_set(valued), read) for names, valued, read in rows for name in names.split()}


# Programs, their options that take a value, and how to read their operands.
_PROGRAMS = _table(
    (
        "cat tac nl rev less more bat batcat od hexdump strings base64 base32 comm join paste column fold fmt expand "
        "diff cmp sdiff colordiff zcat zless bzcat xzcat iconv vi vim nvim nano",
        "", _each("reads"),
    ),
    ("head tail", "-n -c --lines --bytes", _each("reads")),
    ("cut", "-d -f -c -b", _each("reads")),
    ("sort", "-o --output -k -t -T -S", _sorts),
    ("uniq xxd", "-f -s -w -l", _converts),
    (
        "grep egrep fgrep zgrep rg ag ack",
        "-e -f -m -A -B -C -g -t -T --regexp --file --include --exclude --exclude-dir --glob --iglob --type",
        _searches,
    ),
    ("sed gsed", "-e -f --expression --file", _edits),
    ("awk gawk mawk", "-F -v -f", _edits),
    ("jq yq", "--arg --argjson --indent -o", _queries),
    ("rm unlink", "", _removes),
    ("rmdir shred srm", "-n -s", _each("deletes")),
    ("rimraf del-cli trash trash-put", "", _each("wipes")),
    ("mkdir", "-m", _each("creates")),
    ("tee touch truncate sponge", "-s -d -t -r --size", _each("writes")),
    ("gzip gunzip bzip2 xz zstd dos2unix patch mogrify rename xattr", "-p -i -d", _formats),
    ("ffmpeg convert magick", "", _renders),
    ("chmod chown chgrp chattr setfacl", "", lambda given: _each("writes", len(given.operands) > 1)(given)),
    ("cp install ditto", "-t -m -o -g --target-directory", _transfers("reads")),
    ("rsync", "-e --exclude --include --filter --rsh", _transfers("reads")),
    ("scp", "-i -P -o -F -J", _transfers("reads")),
    ("mv", "-t --target-directory", _transfers("deletes")),
    ("ln", "-t", _transfers("")),
    ("dd", "", _dd),
    ("remit", "-o --output", _remit),
    ("openssl", "-in -out -keyout -inkey", _openssl),
    ("tar", "-f -C --file --directory --exclude", _tar),
    ("zip", "-x", _zip),
    ("unzip", "-d -x", _unzip),
    (
        "curl",
        "-o --output --output-dir -T --upload-file -d --data --data-binary --json -F --form -H -X -u -w -A -m -b -e",
        _requests(("-o", "--output"), saves_by_default=False),
    ),
    (
        "wget",
        "-O -P --output-document --post-file --body-file",
        _requests(("-O", "--output-document"), saves_by_default=True),
    ),
    ("prettier black isort ruff eslint gofmt goimports rustfmt clang-format rubocop biome", "-c --config", _formats),
)  # fmt: skip

_GIT_LEADING = option_set("-C -c --git-dir --work-tree")


def touched(step: Step) -> Iterator[Touch] | None:
    """The files that a command opens, or None if its program is not known here."""
    if step.name == "git":
        return _git(split(step.strings, _GIT_LEADING, stop=True))
    if step.name == "find":
        return _find(step)
    known = _PROGRAMS.get(step.name)
    return None if known is None else known[1](split(step.strings, known[0]))


def _find(step: Step) -> Iterator[Touch]:
    if "-delete" in step.strings:
        effect = "deletes" if "-empty" in step.strings else "wipes"
        yield from ((effect, file) for file in _found(step.strings))


def outputs_elsewhere(words: list[str]) -> Iterator[Touch]:
    """For any other program: what `-o`, `--out-dir` and the like name, if it plainly lies elsewhere."""
    for at, word in enumerate(words, 1):
        if word[:1] == "-":
            name, equals, value = word.partition("=")
            value = value if equals or at == len(words) else words[at]
            if value[:1] in ("/", "~", ".") and _LEAVES.match(value) and _OUTPUT_OPTION.fullmatch(name):
                yield "writes", value


def _found(words: list[str]) -> list[str]:
    """A glob for each folder and `-name` of a `find`."""
    words = words[words[:1] in (["-L"], ["-H"], ["-P"], ["-E"]) :]
    count = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    names = [
        words[at + 1].rpartition("*/")[2] or "*"
        for at in range(count, len(words) - 1)
        if words[at] in ("-name", "-iname", "-path")
        and words[at - 1] not in ("!", "-not")
        and words[at + 2 : at + 4] != ["-prune", "-o"]
    ]
    return [f"{folder}/**/{name}" for folder in words[:count][:8] or ["."] for name in names[:8] or ["*"]]


_MAX_PIPE = 8
_PORT = regex(r":(\d+)")
_FILTERS = option_set("grep egrep rg sort uniq head tail tr tee cut")


def _processes_named(step: object) -> list[str]:
    """`pgrep node`, `lsof -ti:5432`, or `ps aux | grep node | awk …`"""
    for _ in range(_MAX_PIPE):
        if not isinstance(step, Step):
            break
        if step.name == "lsof":
            return _PORT.findall(" ".join(step.strings))
        if step.name in ("pgrep", "pidof") or (isinstance(step.stdin, Step) and step.stdin.name == "ps"):
            return [word.replace("[", "").replace("]", "") for word in step.strings if word[:1] != "-"]
        step = step.stdin
    return []


def listed_by(step: object) -> list[str]:
    """The files whose names a command prints, as globs, for `xargs`, `find -exec`, `read` and `$(…)`. The ids of
    processes are given as the names or ports that they were looked up by."""
    if names := _processes_named(step):
        return names
    while isinstance(step, Step) and step.name in _FILTERS and isinstance(step.stdin, Step):
        step = step.stdin
    if not isinstance(step, Step):
        return [UNRESOLVED]
    name, words = step.name, step.strings
    if name == "find":
        return _found(words)
    if name == "git" and words[:1] in (["ls-files"], ["diff"], ["grep"]):
        return ["./**/*"]
    if name in ("grep", "egrep", "rg", "ag", "fd"):
        folders = _after_script(split(words, _PROGRAMS["grep"][0]))
        return [f"{folder}/**/*" for folder in folders or ["."]]
    operands = [word for word in words if word[:1] != "-"]
    if name == "ls":
        return [word if "*" in word else f"{word}/*" for word in operands or ["."]]
    return operands if name == "echo" and operands else [UNRESOLVED]
