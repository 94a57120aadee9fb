"""The preview as a pull-request comment. Text from a log or a ruleset stands only in code spans and blocks."""

from remit.authoring.preview import wording
from remit.authoring.preview.comparison import Comparison, MovedEvents
from remit.reports.markup import code, code_block, fitting, html_text
from remit.reports.terminal import count
from remit_engine import shorten

# GitHub refuses a comment of over 65,536 characters, and the action's report holds a preview and a diff.
_LINE_WIDTH = 300
_TABLE_HEAD = "| Change | Verdict | Rule | Events | Runs |\n|---|---|---|--:|--:|"


def render(comparison: Comparison, old: str, new: str) -> str:
    """`old` and `new` name the two rulesets. Examples are left out before any row of the table is."""
    blocks = [
        f"### Remit preview: {_span(old)} → {_span(new)}",
        f"**{wording.headline(comparison)}**",
        *(f"{sentence} {_span(quoted)}" if quoted else sentence for sentence, quoted in wording.notes(comparison)),
    ]
    if groups := comparison.groups():
        rows = fitting(map(_row, groups), [*blocks, _TABLE_HEAD])
        blocks.append("\n".join([_TABLE_HEAD, *rows]))
        examples = fitting(map(_examples, groups[: len(rows)]), blocks)
        blocks += examples
        if len(examples) < len(groups):
            left_out = f"{count(len(groups) - len(rows), 'row')}, and the examples of {len(groups) - len(examples):,}"
            blocks.append(f"Left out to fit a comment: {left_out}. `--format html` has them all.")
    return "\n\n".join(blocks) + "\n"


def _span(text: str) -> str:
    return code(shorten(text, _LINE_WIDTH))


def _move(group: MovedEvents) -> str:
    return f"{group.old} {wording.sign(group)} {group.new}"


def _row(group: MovedEvents) -> str:
    title = f"**{wording.title(group)}**" if group.direction == "loosened" else wording.title(group)
    rule = code(group.rule, in_table=True)
    return f"| {title} | {_move(group)} | {rule} | {group.events:,} | {group.runs:,} |"


def _examples(group: MovedEvents) -> str:
    lines = wording.example_lines(group)
    body = code_block(["  " * depth + shorten(line, _LINE_WIDTH) for depth, line in lines])
    summary = f"{_move(group)}{' (masked)' * group.masked}: <code>{html_text(group.rule)}</code>"
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
