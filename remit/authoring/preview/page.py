"""The preview as one HTML page. It loads nothing, and its content policy lets only its own style and script run."""

import base64
import hashlib
from importlib import resources
from itertools import groupby

from remit.authoring.preview import wording
from remit.authoring.preview.comparison import DIRECTIONS, Comparison, Group
from remit.reports.excerpts import excerpt
from remit.reports.markup import html_text

_LINE_TAGS = ('<p class="reason">{}</p>', '<p class="event">{}</p>', "<pre>{}</pre>")


def render(comparison: Comparison, old: str, new: str) -> str:
    """`old` and `new` name the two rulesets."""
    style, script = (resources.files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    groups = comparison.groups()
    notes = "".join(
        f'<p class="note">{sentence} <code>{html_text(quoted)}</code></p>'
        for sentence, quoted in wording.notes(comparison)
    )
    sections = "\n".join(
        f"<section><h2>{title}</h2>\n{''.join(_group(each, each is groups[0]) for each in own)}</section>"
        for title, own in groupby(groups, wording.title)
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src {_allowing(style)};
  script-src {_allowing(script)}; base-uri 'none'; form-action 'none'">
<title>Remit preview: {html_text(new)}</title>
<style>{style}</style>
<main>
<h1>Remit preview</h1>
<p class="sides"><code>{html_text(old)}</code> → <code>{html_text(new)}</code></p>
<p class="headline">{wording.headline(comparison)}</p>
{notes}
{_filters(groups) if groups else ""}
{sections}
</main>
<script>{script}</script>
</html>
"""


def _allowing(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _filters(groups: list[Group]) -> str:
    present = {group.direction for group in groups}
    boxes = "".join(
        f'<label><input type="checkbox" value="{way}" checked> {way}</label>' for way in DIRECTIONS if way in present
    )
    return (
        '<form role="search"><input type="search" aria-label="Filter" placeholder="Filter by rule, tool or example">'
        f"{boxes}<output></output></form>"
    )


def _group(group: Group, is_open: bool) -> str:
    examples = group.examples
    body = "\n".join(
        _LINE_TAGS[depth].format(html_text(line)) for depth, line in wording.example_lines(group, examples)
    )
    if group.events > len(examples):
        body += f'\n<p class="more">and {group.events - len(examples):,} more</p>'
    tools = ", ".join(f"{excerpt(tool)} ({events:,})" for tool, events in group.tools.most_common())
    return f"""<details data-direction="{group.direction}"{" open" * is_open}>
<summary><b class="{group.old}">{group.old}</b> {wording.sign(group)} <b class="{group.new}">{group.new}</b>
<code>{html_text(group.rule)}</code> <span class="size">{wording.size(group)}</span></summary>
<p class="tools">{html_text(tools)}</p>
{body}
</details>
"""
