"""The options by which a command is told of MCP servers."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--upstream", metavar="URL", help="A server that speaks Streamable HTTP, in place of COMMAND."),
    click.option(
        "--headers",
        metavar="FILE",
        help="What to send it, such as its credential: `Name: value` on each line. So does $REMIT_UPSTREAM_HEADERS.",
    ),
    click.option("--servers", metavar="FILE", help="The servers of a client's `mcpServers` file, in place of COMMAND."),
    click.option(
        "--timeout",
        type=click.IntRange(1, 86_400),
        metavar="SECONDS",
        help="How long a server over HTTP may be silent. The default is 300.",
    ),
)


def server_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
