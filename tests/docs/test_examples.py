"""Runs the examples of every page, in a scratch folder with a copy of `rulesets/` or `examples/` if they name it.

A fence with `file=NAME` writes that file. In a `console` fence each `$ ` line runs in Bash, and the lines under it must
appear in its output, in order. A `python` fence runs after the page's earlier ones. Any other `remit` fence must parse.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from remit_lang.parsing.parser import parse

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    page for glob in ("*.md", "docs/**/*.md", "remit/**/*.md", "rulesets/**/*.md") for page in ROOT.glob(glob)
)
FENCE = re.compile(r"^(`{3,})(\w*)(?: file=(\S+))?([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
GIT = {"GIT_CONFIG_GLOBAL": os.devnull} | {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}
# One process serves a whole page, so that its blocks share their names. It answers each with a line.
INTERPRETER = """
import ast, os, sys, types
sys.modules["page"] = page = types.ModuleType("page")
answers, blocks = open(os.dup(1), "w"), open(os.dup(0))
os.dup2(2, 1)
sys.stdin = open(os.devnull)
for line in blocks:
    exec(compile(ast.literal_eval(line), "<page>", "exec"), vars(page))
    print("done", file=answers, flush=True)
"""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run_console(block, folder, environment):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        done = subprocess.run(
            ["bash", "-c", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=120,
        )  # fmt: skip
        assert shown.strip() or done.returncode == 0, f"$ {command}\n{done.stdout}"
        printed = iter(line.strip() for line in done.stdout.splitlines())
        for line in filter(None, map(str.strip, shown.splitlines())):
            pattern = ".*".join(map(re.escape, re.split(r"…|\.\.\.", line)))
            found = pattern == ".*" or any(re.fullmatch(pattern, each) for each in printed)
            assert found, f"$ {command}\ndid not print: {line}\n\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path):
    folder, fences = tmp_path / "page", FENCE.findall(page.read_text(encoding="utf-8"))
    folder.mkdir()
    for name in ("rulesets", "examples"):
        if any(f"{name}/" in block for *_, block in fences):
            shutil.copytree(ROOT / name, folder / name)
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    home = {name: str(tmp_path / "home") for name in ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")}
    environment = {**os.environ, **GIT, **home, "PATH": path}
    (tmp_path / "home").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", INTERPRETER], cwd=folder, env=environment, **pipes) as python:
        for _, language, file, other_words, block in fences:
            if file:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_text(block, encoding="utf-8")
            elif other_words:
                continue  # Such as `remit wrong`: the page has a test of its own.
            elif language == "console":
                run_console(block, folder, environment)
            elif language == "python":
                print(ascii(block), file=python.stdin, flush=True)
                assert python.stdout.readline() == "done\n", block
            elif language == "remit":
                assert parse(block, "example.remit")[1] == [], block


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor
