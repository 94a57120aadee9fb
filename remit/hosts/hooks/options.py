"""The hook's command line. It is read without click or argparse, whose imports every tool call would wait for."""

from __future__ import annotations

from collections.abc import Collection

from remit.errors import InputError

USAGE = """\
Usage: remit hook install [RULESET] [OPTIONS] [--user | --settings FILE]
       remit hook uninstall [--project FOLDER | --user | --settings FILE]
       remit hook RULESET [OPTIONS] < EVENT

  Guard Claude Code's tool calls.

  `install` adds the hook to this project's .claude/settings.local.json. RULESET is a file, or
  the name of a ruleset that comes with Remit; the default is coding-agent. Claude Code then
  runs the last form for each event. `remit log` shows what was decided.

Options:
  --project FOLDER     facts.project. The default is the folder that `install` runs in, or
                       else $CLAUDE_PROJECT_DIR.
  --observe            Record each verdict, and hold nothing back.
  --approve            Skip Claude Code's own permission prompt for a call that Remit allows.
  --store URL          Where state and decisions are kept, instead of ~/.local/state/remit.
  --actor JSON         Who acts.
  --facts JSON         More facts.
  --scorer-url URL     An OpenAI-compatible endpoint for scores. Its key is $REMIT_SCORER_KEY.
  --scorer-model NAME  Its model.
  --user               Install for all of your projects, in ~/.claude/settings.json.
  --settings FILE      Install in this settings file.
  -h, --help           Show this message and exit."""

_FLAGS = ("observe", "approve", "user")
_HOOK_OPTIONS = ("project", "observe", "approve", "store", "actor", "facts", "scorer_url", "scorer_model")


def read_options(argv: list[str], others: Collection[str] = ()) -> dict[str, str]:
    """By name, with `ruleset` for the one plain word. A flag's value is "yes"."""
    options: dict[str, str] = {}
    words = iter(argv)
    for word in words:
        spelt, equals, value = word.partition("=")
        name = spelt.removeprefix("--").replace("-", "_")
        if not word.startswith("-") and "ruleset" not in options:
            options["ruleset"] = word
        elif not word.startswith("--") or name not in (*_HOOK_OPTIONS, *others) or (name in _FLAGS and equals):
            raise InputError(f"`remit hook` does not take `{word}`; see `remit hook --help`")
        elif name in _FLAGS:
            options[name] = "yes"
        else:
            options[name] = value if equals else next(words, "")
            if not options[name] or options[name].startswith("--"):
                raise InputError(f"{spelt} needs a value")
    return options


def spell_options(options: dict[str, str]) -> list[str]:
    words = [options["ruleset"]]
    for name in _HOOK_OPTIONS:
        if name in options:
            words += [f"--{name.replace('_', '-')}", *([] if name in _FLAGS else [options[name]])]
    return words
