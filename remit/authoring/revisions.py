"""A ruleset as it stands on disk (`path`) or stood in git (`REV:path`), its imports from the same revision.

Only a ruleset that is truly absent from a revision denies everything. A revision that git cannot find, as in a
shallow clone, is an error.
"""

from __future__ import annotations

import errno
import os
import posixpath
import re
import subprocess
import sys
from typing import TYPE_CHECKING

import remit
from remit.errors import InputError
from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.policy import Policy

# A revision may hold a colon between braces: `main@{10:00}:policy.remit`.
_SPEC = re.compile(r"((?:[^:{]|\{[^}]*\})+):(.+)")
# With `default ask`, calls too get as far as the rule, and so have its reason.
_DENY_ALL = 'default ask rule no_ruleset on any { deny because "The ruleset does not exist in this revision." }'


def load_sides(old: str, new: str, baseline: str | None = None) -> tuple[Policy, Policy]:
    """The two rulesets that a command compares. If neither exists, that is a typo and not "no change"."""
    from remit.policy import add_baseline

    policies = tuple(policy and add_baseline(policy, baseline) for policy in (_load(old), _load(new)))
    if policies == (None, None):
        raise InputError(f"there is no ruleset at {old}, and none at {new}")
    return policies[0] or _absent(old), policies[1] or _absent(new)


def _absent(spec: str) -> Policy:
    print(safe(f"note: {spec} does not exist, so it denies everything"), file=sys.stderr)
    return remit.compile_sources({"(none)": _DENY_ALL}, entry="(none)")


def _load(spec: str) -> Policy | None:
    """`path` is from the top of the repository, as in git, or from the current folder if only that names a file."""
    from remit.policy import load_with

    parts = _SPEC.fullmatch(spec)
    if parts is None or os.path.exists(spec) or os.path.splitdrive(spec)[0]:
        return remit.load(spec)
    revision = _Revision(parts[1])
    path = revision.locate(parts[2])
    if path is None:
        return None
    try:
        return load_with(path, revision.read)
    except (remit.CompileError, remit.PlanError) as error:
        error.add_note(f"note: this is {spec}, not the file on disk")
        raise


class _Revision:
    def __init__(self, name: str) -> None:
        self._name = name
        self._top, self._here = os.fsdecode(_git("rev-parse", "--show-toplevel", "--show-prefix")).split("\n")[:2]
        try:
            self._tree = _git("rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}").strip()
        except InputError:
            raise InputError(f"git has no revision `{name}` here; if the clone is shallow, fetch it first") from None

    def locate(self, written: str) -> str | None:
        """The path from the top of the repository, if the revision has the file."""
        if os.path.isabs(written):
            written = "./" + os.path.relpath(os.path.realpath(written))
        written = written.replace(os.sep, "/")
        near = posixpath.normpath(self._here + written)
        if near.startswith("../"):
            raise InputError(f"{self._name}:{written}: the path leaves the repository")
        candidates = {near} if written.startswith(("./", "../")) else {near, posixpath.normpath(written)}
        found = [path for path in candidates if self._blob(path) is not None]
        if len(found) > 1:
            up = "../" * self._here.count("/")
            raise InputError(
                f"{self._name}:{written} could be two files; write {self._name}:./{written} for the one in this folder,"
                f" or {self._name}:{up}{written} for the one at the top of the repository"
            )
        return found[0] if found else None

    def read(self, path: str) -> str:
        blob = self._blob(posixpath.normpath(path.replace(os.sep, "/")))
        if blob is None:
            raise FileNotFoundError(errno.ENOENT, f"no such file in {self._name}", path)
        return blob.decode("utf-8-sig")

    def _blob(self, path: str) -> bytes | None:
        if path.startswith(("../", "/")) or "\n" in path:
            return None
        request = b"%b:%b\n" % (self._tree, os.fsencode("" if path == "." else path))
        answer = _git("-C", self._top, "cat-file", "--batch", "--follow-symlinks", feed=request)
        header, _, body = answer.partition(b"\n")
        if header.endswith(b" missing") or header.startswith(b"notdir "):
            return None
        if b" blob " not in header:
            raise InputError(f"{self._name}:{path}: this is a folder, or a link to no file in the repository")
        return body[:-1]


def _git(*arguments: str, feed: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=feed, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("`REV:path` needs git, which is not installed") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise InputError(f"`REV:path` is read from git, which says: {cause}")
    return done.stdout
