"""What all commands share."""

import re
import stat
from pathlib import Path

import pytest

from remit.errors import InputError
from remit.extras import needs_extra
from remit.files import write_atomically


def test_the_manual_lists_every_command(command):
    listed = re.findall(r"(?m)^  (\w+)  ", command("--help").stdout.partition("Commands:")[2])
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"(?m)^\| `remit (\w+)", manual)) == listed


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [(KeyError("x"), 2, "a fault in Remit"), (KeyboardInterrupt(), 130, "interrupted")],
)
def test_a_command_that_is_cut_short_ends_with_neither_0_nor_1(command, monkeypatch, error, status, message):
    def load(path, baseline):
        raise error

    monkeypatch.setattr("remit.load", load)
    result = command("compile", "policy.remit")
    assert result.exit_code == status and message in result.stderr


def test_a_missing_extra_is_never_installed_by_name_alone():
    with pytest.raises(InputError, match=r'needs `absent`.*"(remit\[server\] @ \S+|\.\[server\])"'):  # noqa: SIM117
        with needs_extra("server", "remit serve"):
            import absent  # noqa: F401


def test_a_file_that_is_replaced_keeps_its_mode_and_its_links(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_atomically(link, b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode), link.is_symlink()) == (b"new", 0o600, True)
    assert sorted(tmp_path.iterdir()) == [file, link]
