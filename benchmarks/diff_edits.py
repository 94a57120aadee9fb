"""How often `remit diff` decides a small edit to a shipped ruleset: `python -m benchmarks.diff_edits [COUNT] [SEED]`.

An answer is wrong if a harmless rewrite is called a change, if an example does not replay, or if `same` is said of an
edit that changes a verdict, a mask or a quorum in the ruleset's own tests.
"""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median

import remit
import remit_std
from benchmarks.edits import HARMLESS, Edit, edits_of
from remit.authoring.testing.files import read_test_file
from remit.policy import Policy, load_with, read_text
from remit_engine import Engine, Mode
from remit_proofs import Diff, compare

TARGET = 0.95


def _edited(count: int, random: Random) -> Iterator[tuple[Path, Policy, Policy, Edit]]:
    """The rulesets and the kinds of edit take turns, so that no large ruleset or common kind outweighs the others."""
    piles: dict[tuple[Path, str], list[Edit]] = {}
    policies = {folder: remit.load(folder / "policy.remit") for folder in remit_std.rulesets().values()}
    for folder, policy in policies.items():
        assert policy.compiled is not None
        for module in policy.compiled.modules:
            for edit in edits_of(policy.compiled.sources[module.file], module.file, policy.compiled.catalogue.data):
                piles.setdefault((folder, edit.kind), []).append(edit)
    order = random.sample(sorted(piles), len(piles))
    for folder, kind in islice(cycle(order), 200 * count):
        if pile := piles[folder, kind]:
            edit = pile.pop(random.randrange(len(pile)))
            try:
                edited = _with(edit, folder)
            except remit.CompileError:
                continue
            if edited.plan.digest != policies[folder].plan.digest:  # It is not in a part that the ruleset never uses.
                yield folder, policies[folder], edited, edit


def _with(edit: Edit, folder: Path) -> Policy:
    def read(path: str) -> str:
        return edit.applied_to(read_text(path)) if path == edit.span.file else read_text(path)

    return load_with((folder / "policy.remit").as_posix(), read)


def _is_wrong(diff: Diff, edit: Edit, folder: Path, old: Policy, new: Policy) -> bool:
    if diff.changes and (edit.kind == HARMLESS or not examples_replay(diff, old, new)):
        return True
    return diff.result == "same" and _changes_a_tested_decision(folder, old, new)


def examples_replay(diff: Diff, old: Policy, new: Policy) -> bool:
    """Whether each example, as the JSON gives it, ends in the two verdicts that it claims."""
    answer = diff.to_dict()
    for change in (*answer["changes"], *answer.get("changes_after_approval", ())):
        for engine, claimed in ((old.engine(), change["old"]), (new.engine(), change["new"])):
            approved = change.get("approved", ())
            outcomes = [_outcome(engine, event, at in approved) for at, event in enumerate(change["events"])]
            if outcomes[-1][0] != claimed:
                return False
    return True


def _changes_a_tested_decision(folder: Path, old: Policy, new: Policy) -> bool:
    for test in read_test_file(read_text(str(folder / "policy.test.yaml")), "policy.test.yaml").tests:
        engines, now_ns = (old.engine(), new.engine()), test.start_ns or 0
        for step in (each for each in test.steps for _ in range(each.repeat)):
            now_ns = (step.time_ns or now_ns) + step.after_ns
            given = {key: claim.value for key, claim in step.given.items()}
            event = {"run_id": "r", "kind": step.kind, **given, "time": now_ns // 10**9}
            if _outcome(engines[0], event, step.approve) != _outcome(engines[1], event, step.approve):
                return True
    return False


def _outcome(engine: Engine, event: object, approves: bool) -> tuple[object, ...]:
    decision = engine.decide(event)
    if approves and decision.ticket is not None:
        engine.decide(event, Mode(approves=decision.ticket, named=True))
    return decision.verdict, decision.redactions, {(each.needed, each.group) for each in decision.quorums}


def main(count: int = 300, seed: int = 1) -> int:
    tally: Counter[tuple[str, str]] = Counter()
    partly_open, taken = 0, []
    for folder, old, new, edit in islice(_edited(count, Random(seed)), count):
        start = time.process_time()
        diff = compare(old.plan, new.plan)
        taken.append(time.process_time() - start)
        result = "wrong" if _is_wrong(diff, edit, folder, old, new) else diff.result
        tally.update([(edit.kind, result), ("all", result)])
        partly_open += result == "changed" and bool(diff.undecided)
        if result in ("wrong", "undecided"):
            place = f"{edit.span.file}:{edit.span.line}:{edit.span.column}"
            print(f"{result}: {place} {edit.kind} {edit.text[:80]!r}, {taken[-1]:.1f} s", file=sys.stderr)
    _print_table(tally)
    decided = (tally["all", "changed"] + tally["all", "same"]) / len(taken)
    print(f"\n{decided:.1%} of {len(taken)} decided (target {TARGET:.0%}).", end=" ")
    print(f"{partly_open} of the changed also leave some other move undecided.", end=" ")
    print(f"CPU time: median {median(taken):.2f} s, slowest {max(taken):.1f} s.")
    return int(decided < TARGET or tally["all", "wrong"] > 0)


def _print_table(tally: Counter[tuple[str, str]]) -> None:
    print("| Edit | Changed | Same | Undecided | Wrong |\n|---|--:|--:|--:|--:|")
    for kind in sorted({kind for kind, _ in tally}, key=lambda kind: (kind == "all", kind)):
        counts = (str(tally[kind, result]) for result in ("changed", "same", "undecided", "wrong"))
        print(f"| {kind} | {' | '.join(counts)} |")


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
