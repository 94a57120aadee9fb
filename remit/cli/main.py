"""The group of commands, and the one place where a failure becomes a message and an exit status.

Status 1 means only that the check which was asked for failed, so nothing that stops a command early may end with it,
or with 0.
"""

import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from remit.cli import commands
from remit.errors import message_for
from remit.reports.terminal import safe_lines

COULD_NOT_RUN = 2
# As a POSIX shell reports a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(args[0], names, 1))
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # A full disk or a closed pipe may show only now.
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            _drop_output()
            ctx.exit(PIPE_CLOSED)
        except (KeyboardInterrupt, click.Abort):
            click.echo("\ninterrupted", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as error:
            click.echo(safe_lines(message_for(error) or _fault(error)), err=True)
            try:
                sys.stdout.flush()
            except OSError:
                _drop_output()
            ctx.exit(COULD_NOT_RUN)


def _drop_output() -> None:
    """Or Python would try to write it once more as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fault(error: Exception) -> str:
    import traceback

    return "".join(traceback.format_exception(error)) + "error: this is a fault in Remit, not in your input"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="remit", message="remit %(version)s")
def cli() -> None:
    """Say what an AI agent may do, and decide its calls: allow, ask or deny.

    Exit status: 0 if there is nothing to report, 1 if the check that was asked for fails, 2 if the command could not
    run.
    """
