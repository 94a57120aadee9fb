"""The results of tests, as lines for a person and as JUnit XML."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from remit.authoring.testing.coverage import Coverage
from remit.authoring.testing.running import Failure, Report
from remit.reports.terminal import count, safe, safe_lines, visible
from remit_engine import shorten
from remit_lang.diagnostics.render import source_line

_STEP_WIDTH = 160
_CLAUSE_WIDTH = 80


def failure_lines(failure: Failure, text: str) -> list[str]:
    """The step's line, what was expected, and the findings."""
    span, findings = failure.span, failure.decision.findings
    step = shorten((source_line(text, span.line) or "").strip(), _STEP_WIDTH)
    lines = [f"{span.file}:{span.line}: {failure.message}", f"  {step}"]
    for finding in findings:
        place = f" at {finding.at}" if finding.at else ""
        lines.append(f"{finding.action} by {finding.rule}{place}: {finding.message}")
        lines += [f"  unknown: {finding.unknown}"] if finding.unknown else []
    return [safe(line) for line in (lines if findings else [*lines, "no rule objected"])]


def coverage_lines(ruleset: str, coverage: Coverage) -> list[str]:
    gaps = coverage.gaps()
    covered = f"{coverage.clauses - len(gaps):,} of {count(coverage.clauses, 'clause')} covered"
    lines = [f"{ruleset}: {covered} ({int(coverage.percent)}%)"]
    for gap in gaps:
        lines.append(f"  {gap.at}: {gap.lack}: {gap.rule}: {shorten(' '.join(gap.text.split()), _CLAUSE_WIDTH)}")
    return [safe(line) for line in lines]


def junit(reports: Sequence[Report]) -> bytes:
    """A suite for each file. One that could not be run is a case with an error."""
    root = ElementTree.Element("testsuites", name="remit")
    for report in reports:
        file = _xml(visible(report.file))
        suite = ElementTree.SubElement(root, "testsuite", name=file)
        if report.error is not None:
            case = ElementTree.SubElement(suite, "testcase", name=file, classname=file, file=file)
            ElementTree.SubElement(case, "error", message="it could not be run").text = _xml(safe_lines(report.error))
        for name, failure, seconds, _ in report.outcomes:
            case = ElementTree.SubElement(suite, "testcase", name=_xml(visible(name)), classname=file, file=file)
            case.set("time", f"{seconds:.4f}")
            if failure is not None:
                case.set("line", str(failure.span.line))
                detail = ElementTree.SubElement(case, "failure", message=_xml(visible(failure.message)))
                detail.text = _xml("\n".join(failure_lines(failure, report.text)))
    for group in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(total, str(len(group.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _xml(text: str) -> str:
    """Without the two characters that a terminal can show and XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", text)
