"""The files that a command's arguments name."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from remit.errors import InputError
from remit.policy import read_text

_NOT_SEARCHED = ("node_modules", "site-packages")
_WRITTEN_BY_HAND = (".remit", ".yaml", ".yml")


def read_input(path: str) -> str:
    """`-` is standard input."""
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") if path == "-" else read_text(path)
    except UnicodeDecodeError as error:
        from remit_compiler.imports import why_unreadable

        cause, fix = why_unreadable(error)
        raise InputError(f"{path}: {cause}; {fix}") from None


def find_files(paths: Iterable[str], *endings: str) -> list[str]:
    """Each file that is named, and each one with such an ending below a folder that is named, once."""
    files = (file for path in paths for file in (_below(path, endings) if os.path.isdir(path) else [path]))
    return list(dict.fromkeys(map(os.path.normpath, files)))


def find_rulesets(paths: Sequence[str]) -> list[str]:
    """A folder with none is an error, or a check of the wrong folder would pass."""
    for path in paths:
        if os.path.isdir(path) and not any(_below(path, (".remit",))):
            raise InputError(f"there is no .remit file in {os.path.abspath(path)}")
    return find_files(paths, ".remit")


def outermost(files: Iterable[str], parts_of: Callable[[str], set[str]]) -> list[str]:
    """Those that no other imports; `parts_of` gives real paths. Of files that import each other, one stays."""
    kept: list[str] = []
    covered: set[str] = set()
    for file in sorted(files, key=lambda file: -len(parts_of(file))):
        if os.path.realpath(file) not in covered:
            kept.append(file)
            covered |= parts_of(file)
    return sorted(kept)


def refuse_to_overwrite(output: str, sources: Iterable[str] = ()) -> None:
    """`remit test --junit policy.test.yaml` is a typo, and must not cost the user their tests."""
    if os.path.isfile(output) and (
        output.endswith(_WRITTEN_BY_HAND) or any(os.path.samefile(source, output) for source in sources)
    ):
        raise InputError(f"{output}: this is a ruleset, a catalogue or a test file, so it is not overwritten")


def _below(top: str, endings: tuple[str, ...]) -> Iterator[str]:
    """In a fixed order. Hidden folders and installed packages are passed over."""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SEARCHED)
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(endings))
