"""The `remit` program. A hook runs before every tool call, so its path imports nothing of the other commands."""

import gc
import io
import os
import sys
from contextlib import suppress


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:2] == ["hook"]:
        # Collecting garbage, and tidying up at exit, would take a quarter of this short process's time.
        gc.disable()
        os._exit(run_hook(sys.argv[2:]))
    gc.set_threshold(100_000)  # Parsing and replaying make many objects but few cycles.
    from remit.cli.main import cli

    cli(prog_name="remit")


def run_hook(argv: list[str]) -> int:
    """Claude Code lets a call through on any failing status but 2, and Python's own for a crash is 1."""
    try:
        from remit.hosts.hooks import main as hook

        status = hook(argv)
        sys.stdout.flush()
        sys.stderr.flush()
        return status
    except (Exception, KeyboardInterrupt) as error:
        with suppress(OSError):
            print(f"Remit's hook could not run, so the call is blocked: {error!r}. Reinstall Remit.", file=sys.stderr)
        return 2


if __name__ == "__main__":
    main()
