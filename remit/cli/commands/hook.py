"""`remit hook` and its commands. An event comes by way of `remit.__main__`, which first tries the resident process."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import click

from remit.cli.options import baseline_option
from remit.errors import InputError
from remit.hosts.hooks import client, notes, runner
from remit.hosts.hooks.dialects import INSTALLABLE
from remit.hosts.hooks.gates import Gates, HookOptions
from remit.reports.terminal import safe, safe_lines

_F = TypeVar("_F", bound=Callable[..., Any])

_DEFAULT_HOST = "claude-code"
_AGENT_VARIABLES = ("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT", "COPILOT_CLI")

_PROJECT = click.option("--project", metavar="FOLDER", help="The project. The default is this folder.")
_HOST = click.option("--host", type=click.Choice(list(INSTALLABLE)), help=f"The default is {_DEFAULT_HOST}.")
_STORE = click.option("--store", metavar="URL", help="The default is $REMIT_STORE, or else in ~/.local/state/remit.")


def _with(*options: Callable[[_F], _F]) -> Callable[[_F], _F]:
    def add(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return add


_hook_options = _with(
    click.argument("ruleset", required=False),
    _HOST,
    _PROJECT,
    baseline_option,
    click.option("--observe", is_flag=True, help="Record each verdict, and hold nothing back."),
    click.option("--approve", is_flag=True, help="Skip Claude Code's own prompt for a call that Remit allows."),
    _STORE,
    click.option("--actor", metavar="JSON", help="Who acts."),
    click.option("--facts", metavar="JSON", help="More facts."),
    click.option("--scorer-url", metavar="URL", help="An OpenAI-compatible endpoint. Its key is $REMIT_SCORER_KEY."),
    click.option("--scorer-model", metavar="NAME", help="Its model."),
    click.option(
        "--server",
        metavar="URL",
        help="Ask `remit serve`, in place of a ruleset. The keys are $REMIT_AGENT_TOKEN and $REMIT_EXECUTOR_TOKEN.",
    ),
)
_place_options = _with(
    click.option("--user", is_flag=True, help="For all of your projects."),
    click.option("--settings", "file", metavar="FILE", help="In this settings file."),
)
_lookup_options = _with(
    click.option("--project", metavar="FOLDER", help="The default is the project that this folder is in."),
    click.option("--host", type=click.Choice(list(INSTALLABLE)), help="Whose hook, if theirs differ."),
    click.option("--ruleset", metavar="RULESET", help="The default is the installed hook's."),
    click.option("--store", metavar="URL", help="The default is the installed hook's."),
)


@click.group("hook")
def command() -> None:
    """Guard a coding agent's tool calls.

    `install` adds the hook to the settings of Claude Code, Codex or Gemini CLI. The agent then runs
    `remit hook RULESET [OPTIONS] < EVENT` for each event, with the options of `install`. `remit log` shows what was
    decided.
    """


@command.command()
@_hook_options
@_place_options
def install(user: bool, file: str | None, **given: Any) -> None:
    """Add the hook to a coding agent's settings.

    RULESET is a file, or the name of a ruleset that comes with Remit. The default is the project's
    .remit/policy.remit, which is made if it is missing, and imports coding-agent.
    """
    from remit.hosts.hooks import settings

    options = HookOptions(**given)
    host = options.host or _DEFAULT_HOST
    path = _settings_path(host, options.project, user, file)
    for line in settings.install(options, INSTALLABLE[host], path, for_user=user):
        click.echo(safe(line))
    if options.host is None:
        click.echo("For Codex or Gemini CLI, run this again with `--host codex` or `--host gemini`.")


@command.command()
@click.option("--host", type=click.Choice(list(INSTALLABLE)), help="The default is all of them.")
@_PROJECT
@_place_options
def uninstall(host: str | None, project: str | None, user: bool, file: str | None) -> None:
    """Remove the hook from the settings. The project's ruleset and state stay."""
    from remit.hosts.hooks import settings

    paths = dict.fromkeys(_settings_path(each, project, user, file) for each in ([host] if host else INSTALLABLE))
    removed = [f"Removed Remit's hook from {path}." for path in paths if settings.uninstall(path)]
    for line in removed or [f"{path} has no hook of Remit's." for path in paths]:
        click.echo(safe(line))


def _settings_path(host: str, project: str | None, user: bool, file: str | None) -> Path:
    if user and file:
        raise click.UsageError("Give --user or --settings, not both.")
    return Path(file or INSTALLABLE[host].settings_path(None if user else project or "."))


@command.command()
@click.argument("code")
def approve(code: str) -> None:
    """Approve, for one use, a call that its coding agent could not ask you about."""
    if not sys.stdin.isatty() or any(name in os.environ for name in _AGENT_VARIABLES):
        raise InputError("only the user can approve a call: in a terminal of their own, or as a message to the agent")
    approval = notes.waiting(code)
    click.echo(safe_lines(approval.question))
    if not click.confirm("Approve it?"):
        sys.exit(1)
    approval.grant()
    click.echo("Approved. Tell the agent to make the same call again.")


@command.command("remembered")
@_lookup_options
def list_remembered(**given: Any) -> None:
    """List what the hook remembers for a project, such as the commands that you have approved once."""
    from remit.hosts.hooks import remembered

    entries = remembered.entries(options := _options_in_force(**given))
    for entry in entries:
        click.echo(safe(remembered.line(entry)))
    if not entries:
        click.echo(safe(f"Nothing is remembered for {options.project}."), err=True)


@command.command()
@click.argument("labels", metavar="[ENTRY]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All that is remembered for the project.")
@_lookup_options
def forget(labels: tuple[str, ...], everything: bool, **given: Any) -> None:
    """Forget entries, as `remit hook remembered` names them, so that they are asked about again."""
    from remit.hosts.hooks import remembered

    if bool(labels) == everything:
        raise click.UsageError('Give an ENTRY, such as "git push", or --all.')
    forgotten = remembered.forget(options := _options_in_force(**given), labels or None)
    for line in [f"Forgot {remembered.label(each)}" for each in forgotten]:
        click.echo(safe(line))
    if not forgotten:
        click.echo(safe(f"Nothing is remembered for {options.project}."), err=True)


def _options_in_force(project: str | None, host: str | None, **given: str | None) -> HookOptions:
    """Those of the project's installed hook, but for any that are `given`."""
    from remit.hosts.hooks.settings import project_around

    folder = os.path.realpath(project) if project else project_around(os.getcwd())
    options = _parse(*(_installed(folder, host) or ()))
    changes: dict[str, Any] = {name: value for name, value in given.items() if value}
    return options._replace(project=options.project or folder, **changes)


@command.command(hidden=True)
def resident() -> None:
    """Serve the socket that is standard input."""
    from socket import socket

    from remit.hosts.hooks.resident import serve

    with closing(Gates(may_wait=False)) as gates:
        serve(socket(fileno=0), lambda argv, payload, request_id: _answer(argv, [payload], request_id, gates))


def answer_here(argv: list[str], head: bytes, request_id: str) -> tuple[int, str, str]:
    """Answer in this process, and start a resident one for the next event. `head` is the start of standard input."""
    rest = iter(lambda: sys.stdin.buffer.read(1 << 20), b"")
    with closing(Gates()) as gates:
        reply = _answer(argv, chain([head], rest), request_id, gates)
    assert reply is not None
    if client.is_wanted():
        from remit.hosts.hooks.resident import start

        start()
    return reply


def _answer(argv: list[str], pieces: Iterable[bytes], request_id: str, gates: Gates) -> tuple[int, str, str] | None:
    if argv == ["--installed"]:
        argv = _installed(os.environ.get("CLAUDE_PROJECT_DIR") or ".", _DEFAULT_HOST) or argv
    reply = runner.respond(pieces, lambda: _parse(*argv), request_id, gates, observes="--observe" in argv)
    if reply is None:
        return None
    output = "" if reply.output is None else f"{json.dumps(reply.output)}\n"
    return reply.status, output, reply.error and f"{safe_lines(reply.error)}\n"


def _installed(project: str, host: str | None) -> list[str] | None:
    from remit.hosts.hooks.settings import installed_arguments

    return installed_arguments(project, host)


@click.command(add_help_option=False)
@_hook_options
def _event(**_: Any) -> None:
    """Only ever parsed."""


@cache
def _parse(*argv: str) -> HookOptions:
    if argv == ("--installed",):
        raise InputError("this program ran the hook without its arguments; run `remit hook install` in the project")
    try:
        return HookOptions(**_event.make_context("remit hook", list(argv)).params)
    except click.UsageError as error:
        raise InputError(f"{error.format_message()} See `remit hook install --help`.") from None
