"""The lines for Neovim in a real Neovim, and the packed extension for VS Code."""

import json
import os
import re
import subprocess
import sysconfig
import zipfile
from pathlib import Path

from tests.editor.conftest import HEAD
from tests.programs import lacking, program

ROOT = Path(__file__).parents[2]
SESSION = """
assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostics came")
local found = vim.diagnostic.get(0)[1]
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true })
assert(vim.wait(30000, function() return vim.bo.modified end), "no fix came")
vim.lsp.buf.format({ timeout_ms = 30000 })
vim.cmd("write | quit")
"""


def test_neovim_shows_an_error_mends_it_and_formats(policy, tmp_path):
    (lines,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "init.lua").write_text(lines)
    (tmp_path / "session.lua").write_text(SESSION)
    policy.write_bytes(f'{HEAD}\nrule r on refund.create {{ ask when "😀"==text(args.amout) }}\n'.encode())
    home = {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command = [program("nvim"), "--headless", "-n", "-u", "init.lua", policy, "-S", "session.lua", "-c", "cquit"]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, **home, "PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert '"😀" == text(args.amount)' in policy.read_text(encoding="utf-8")


def test_the_extension_packs_with_all_that_it_names(tmp_path):
    if not (ROOT / "editors/node_modules/.bin/vsce").exists():
        lacking("What `npm install` brings in editors/")
    command = [program("npm"), "run", "package", "--", "--out", tmp_path / "remit.vsix"]
    subprocess.run(command, cwd=ROOT / "editors", check=True, stdin=subprocess.DEVNULL)
    with zipfile.ZipFile(tmp_path / "remit.vsix") as package:
        package.extractall(tmp_path)
    packed = tmp_path / "extension"
    named = set(re.findall(r'"\./([^"]+)"', (packed / "package.json").read_text(encoding="utf-8")))
    own = {file.relative_to(packed).as_posix() for file in packed.rglob("*.*") if "node_modules" not in file.parts}
    assert own == {*named, "package.json", "readme.md", "LICENSE.txt"}
    for schema in (ROOT / "remit/authoring/schemas").iterdir():
        assert (packed / "schemas" / schema.name).read_bytes() == schema.read_bytes()
    client = packed / "node_modules/vscode-languageclient"
    needs = json.loads((client / "package.json").read_text(encoding="utf-8"))["dependencies"]
    assert (client / "lib/node/main.js").exists()
    assert [name for name in needs if not any(packed.glob(f"**/node_modules/{name}/package.json"))] == []
    assert not (packed / "node_modules/@vscode/vsce").exists()
