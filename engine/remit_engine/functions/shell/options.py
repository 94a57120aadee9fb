"""Options on a command line: how they are spelt, which values they are given, and which ones `runs` may skip."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from remit_engine.functions.shell.command import Command, Item
from remit_engine.unknown import Unknown

WHOLE_WORD_FLAGS = frozenset({
    "find", "terraform", "tofu", "terragrunt", "packer", "vault", "consul", "nomad", "go", "java", "openssl", "ffmpeg",
    "xcodebuild", "sqlite3",
})  # fmt: skip
"""For these programs `-delete` is one flag and not six, and one dash means the same as two."""

_KUBERNETES = "-n,--namespace= --context= --cluster= --user="

# Options that only choose a place or an account. Commas join the spellings of one, and `=` marks one with a value.
# Left out are those that can run code or redirect a request: `git -C`, `--kubeconfig`, `--endpoint-url`, `docker -H`.
_PLACE_OPTIONS = {
    "kubectl": _KUBERNETES,
    "oc": _KUBERNETES,
    "helm": "-n,--namespace= --kube-context=",
    "flux": "-n,--namespace= --context=",
    "aws": "--profile= --region= --output= --no-cli-pager",
    "gcloud": "--project= --account= --configuration= --billing-project=",
    "az": "--subscription=",
    "bq": "--project_id= --location= --dataset_id=",
    "doctl": "--context=",
    "terraform": "-chdir=",
    "tofu": "-chdir=",
    "pulumi": "-s,--stack=",
    "docker": "-c,--context=",
    "podman": "-c,--connection=",
    "gh": "-R,--repo=",
    "glab": "-R,--repo=",
    "fly": "-a,--app=",
    "flyctl": "-a,--app=",
    "heroku": "-a,--app=",
    "git": "-P,--no-pager",
    "systemctl": "--user --system --no-pager",
}

PLACE_OPTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    program: {name: tuple(entry.rstrip("=").split(",")) if entry[-1] == "=" else () for entry in table.split()
              for name in entry.rstrip("=").split(",")}
    for program, table in _PLACE_OPTIONS.items()
}  # fmt: skip
"""For each program and option: all of the option's spellings if it takes a value, and nothing if it takes none."""

_MAYBE_A_VALUE = Unknown("an option may or may not stand among other letters, or after `--`")
_NO_VALUE = Unknown("an option has no value")


def is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def flags_in(word: str, program: str) -> Iterable[str]:
    """The flags in a word: `-rf` is `-r` and `-f`."""
    if program in WHOLE_WORD_FLAGS:
        return ("-" + word.lstrip("-"),)
    return (word,) if word.startswith("--") else ("-" + letter for letter in word[1:])


def after_place_options(program: str, args: list[Item]) -> list[Item]:
    """The arguments, without the leading options that only choose a place or an account."""
    options = PLACE_OPTIONS.get(program)
    at = 0
    while options and at < len(args) and isinstance(word := args[at], str) and is_flag(word):
        name, equals, _ = word.partition("=")
        if name not in options:
            if not options.get(word[:2]):
                break
            at += 1  # `-nprod`
        elif equals or not options[name]:
            at += 1
        elif program not in WHOLE_WORD_FLAGS and at + 1 < len(args) and isinstance(args[at + 1], str):
            at += 2
        else:
            break
    return args[at:] if at else args


def option_values(command: Command, names: Collection[str]) -> list[Item]:
    """The values of `-n x`, `-nx`, `-n=x`, `--name x` and `--name=x`, and an unknown for whatever could be another."""
    whole = isinstance(command.program, str) and command.program in WHOLE_WORD_FLAGS
    if whole:
        names = {dashes + name.lstrip("-") for name in names for dashes in ("-", "--")}
    letters = [] if whole else [name[1] for name in names if len(name) == 2]
    values: list[Item] = []
    args: Sequence[Item] = command.args
    ended = False
    for at, word in enumerate(args):
        if not isinstance(word, str):
            values.append(word)
            continue
        ended = ended or word == "--"
        name, equals, attached = word.partition("=")
        value: Item | None = None
        if name in names:
            value = attached if equals else args[at + 1] if at + 1 < len(args) else _NO_VALUE
        elif is_flag(word) and word[1] in letters:
            value = word[2:]
        elif is_flag(word) and word[1] != "-" and any(letter in name[2:] for letter in letters):
            # In `-an prod` the `n` is an option, and in `-ojson` it is part of a value.
            value = _MAYBE_A_VALUE
        if value is not None:
            values.append(_MAYBE_A_VALUE if ended else value)
    return values
