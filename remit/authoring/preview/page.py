"""The preview as one HTML page. It loads nothing, and its content policy lets only its own style and script run."""

import base64
import hashlib
from difflib import SequenceMatcher
from importlib import resources
from itertools import groupby

from remit.authoring.preview import wording
from remit.authoring.preview.comparison import DIRECTIONS, Comparison, Example, MovedEvents
from remit.reports.excerpts import excerpt
from remit.reports.markup import html_text
from remit_engine import Finding, Limit, Objection, Plan, position_of

_OPEN_GROUPS = 10


def render(comparison: Comparison, old: str, new: str) -> str:
    """`old` and `new` name the two rulesets."""
    style, script = (resources.files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    groups = comparison.groups()
    is_open = len(groups) <= _OPEN_GROUPS
    notes = "".join(
        f'<p class="note">{sentence} <code>{html_text(quoted)}</code></p>'
        for sentence, quoted in wording.notes(comparison)
    )
    sections = "\n".join(
        f"<section><h2>{title}</h2>\n{''.join(_group(comparison, each, is_open) for each in own)}</section>"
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


def _filters(groups: list[MovedEvents]) -> str:
    present = {group.direction for group in groups}
    boxes = "".join(
        f'<label><input type="checkbox" value="{way}" checked> {way}</label>' for way in DIRECTIONS if way in present
    )
    return (
        '<form role="search"><input type="search" aria-label="Filter" placeholder="Find a rule, tool, run or value">'
        f"{boxes}<output></output></form>"
    )


def _group(comparison: Comparison, group: MovedEvents, is_open: bool) -> str:
    by_finding: dict[Finding, list[Example]] = {}
    for example in group.examples:
        by_finding.setdefault(example.finding, []).append(example)
    body = "\n".join(
        f'<div class="cause">{_conditions(comparison, group, finding)}<ol>{"".join(map(_event, examples))}</ol></div>'
        for finding, examples in by_finding.items()
    )
    if left_out := group.events - len(group.examples):
        body += f'\n<p class="more">and {left_out:,} more, which <code>--format json</code> lists</p>'
    tools = ", ".join(f"{excerpt(tool)} ({events:,})" for tool, events in group.tools.most_common())
    return f"""<details data-direction="{group.direction}"{" open" * is_open}>
<summary><b class="{group.old}">{group.old}</b> {wording.sign(group)} <b class="{group.new}">{group.new}</b>
<code>{html_text(group.rule)}</code> <span class="size">{wording.size(group)}</span></summary>
<p class="tools">{html_text(tools)}</p>
{body}
</details>
"""


def _event(example: Example) -> str:
    payload = f"<pre>{html_text(example.payload)}</pre>" if example.payload else ""
    return f'<li><p class="event">{html_text(example.heading)}</p>{payload}</li>\n'


def _conditions(comparison: Comparison, group: MovedEvents, finding: Finding) -> str:
    """The clause that fired on the stricter side, beside the most similar changed clause on the other."""
    loosened = group.direction == "loosened"
    strict, lenient = (comparison.old, comparison.new) if loosened else (comparison.new, comparison.old)
    own, opposite = _clauses(strict.plan, group.rule), _clauses(lenient.plan, group.rule)
    text = own.get(finding.at or "", finding.message)
    fired = _clause(text, finding.at, finding.unknown and f"unknown: {finding.unknown}")
    if same := [at for at, other in opposite.items() if other == text]:
        instead = _clause(text, same[0], "the same words: a name that it uses, its rule's head or the state differs")
    elif changed := [at for at, other in opposite.items() if other not in own.values()]:
        closest = max(changed, key=lambda at: SequenceMatcher(None, text, opposite[at]).quick_ratio())
        instead = _clause(opposite[closest], closest)
    else:
        absent = "this check passes" if finding.at is None else "no such clause" if opposite else "no such rule"
        instead = f'<p class="place">{absent}</p>'
    old, new = (fired, instead) if loosened else (instead, fired)
    return f'<dl><dt>Old</dt><dd class="old">{old}</dd><dt>New</dt><dd class="new">{new}</dd></dl>'


def _clauses(plan: Plan, rule: str) -> dict[str, str]:
    """The text of each of a rule's clauses that can object, by its place, in source order."""
    clauses = (clause for each in plan.rules if each.name == rule for clause in each.clauses)
    ordered = sorted(clauses, key=lambda clause: position_of(clause.at))
    return {clause.at: clause.text for clause in ordered if isinstance(clause, Objection | Limit)}


def _clause(text: str, at: str | None, note: str | None = None) -> str:
    place = html_text("; ".join(filter(None, (at, note))))
    return f'<p><code>{html_text(text)}</code> <span class="place">{place}</span></p>'
