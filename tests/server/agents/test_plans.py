"""Plans and sources that a member sends."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest

import remit
from remit.gate import Invalid
from remit.server.agents import plans
from remit_engine import Plan
from remit_engine.plan import file as plan_file
from remit_engine.plan.digest import digest_of
from remit_engine.plan.model import FORMS
from tests.cases.test_cases import CASES, compiled
from tests.server.harness import SOURCES, plan_text

RULESETS = sorted((Path(__file__).parents[3] / "rulesets").rglob("policy.remit"))


def forged(change, *, digest=True):
    """A plan that someone edited, and whose checksum and digest they then put right."""
    body = {key: value for key, value in json.loads(plan_text()).items() if key not in ("remit_plan", "checksum")}
    change(body)
    if digest:
        body["digest"] = digest_of(Plan.from_json(plan_file.write(body)))
    return plan_file.write(body)


def first_clause(body):
    return body["rules"][0]["clauses"][0]


def condition(*nodes):
    """The change that makes these nodes a condition. An operand of -1 is the node before."""

    def change(body):
        for op, value, operands in nodes:
            body["nodes"].append([op, value, [len(body["nodes"]) + each for each in operands]])
        first_clause(body)["when"] = len(body["nodes"]) - 1

    return change


def schema(schema, defaults=None):
    return lambda body: body["schemas"][0].update(schema=schema, defaults=defaults)


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {"type": "object"}}
COSTLY = {"$defs": DOUBLING, "$ref": "#/$defs/d0"}
SEED = ("constant", "seed", [])

FORGERIES = {
    "a wrong type": (lambda body: first_clause(body).update(action="mark"), "not well formed"),
    "a cycle": (condition(("not", None, [0])), "refers to a later one"),
    "doubling text": (condition(SEED, *[("+", None, [-1, -1])] * 60), "parts"),
    "deep nesting": (condition(SEED, *[("not", None, [-1])] * 102), "levels"),
    "a missing node": (lambda body: first_clause(body).update(when=10_000), "could have written"),
    "an undeclared score": (condition(("score", "risk", [])), "could have written"),
    "a missing operand": (condition(("not", None, [])), "could have written"),
    "a missing schema": (lambda body: body.update(actor=99), "does not hold"),
    "an invalid schema": (schema({"type": 5}), "could have written"),
    "a remote schema": (schema({"$ref": "file:///etc/hostname"}), "could have written"),
    "a dynamic reference": (schema({"$dynamicRef": "#"}), "never writes"),
    "a costly schema": (schema(COSTLY), "too costly"),
    "costly defaults": (schema(True, [{"cases": [[COSTLY, 0]]}]), "too costly"),
    "a circular schema": (schema({"$defs": {"a": {"not": {"$ref": "#/$defs/a"}}}, "$ref": "#/$defs/a"}), "itself"),
    "a name that is also a path": (schema({"$defs": {"a": {"not": {}}, "a/not": True}}), "never writes"),
    "weaker rules under the old digest": (lambda body: body["rules"].pop(), "digest"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_plan_is_refused(name):
    change, cause = FORGERIES[name]
    with pytest.raises(Invalid, match=cause):
        plans.from_upload(forged(change, digest=False))


def test_an_expression_may_be_as_deep_as_the_compilers():
    assert plans.from_upload(forged(condition(SEED, *[("not", None, [-1])] * 101))).rules


@pytest.mark.parametrize("path", RULESETS, ids=lambda path: path.parent.name)
def test_what_the_compiler_writes_is_taken(path):
    policy = remit.load(path)
    assert plans.from_upload(json.loads(policy.to_json())).digest == policy.digest


def test_every_form_that_the_language_cases_compile_to_is_taken():
    forms = set()
    for case in (each.values[0] for each in CASES):
        if "wrong" not in case:
            policy = compiled(case, f"rule tried on check {{ deny when {case['when']} }}" if "when" in case else "")
            assert plans.from_upload(policy.to_json()).digest == policy.digest, case["name"]
            forms |= {node.op for node in policy.plan.nodes}
    origins = plans.from_upload(plan_text("args.amount > 100", "args.amount not from input"))
    assert forms | {node.op for node in origins.nodes} >= {*FORMS, "as list"}


def test_a_recursive_schema_is_taken():
    tree = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#"}}}}
    sources = {"policy.remit": 'import "t.json" grant t', "t.json": json.dumps({"tools": {"t": {"arguments": tree}}})}
    assert "t" in plans.from_upload(plans.from_sources(sources).plan.to_json()).tools


def test_sources_cannot_read_the_servers_files(tmp_path, monkeypatch):
    (tmp_path / "tools.yaml").write_text(SOURCES["tools.yaml"])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(plans.NotCompiled, match="no such file"):
        plans.from_sources({"policy.remit": SOURCES["policy.remit"]})


@pytest.mark.parametrize("start", ["", "\ufeff", " "])
def test_a_plan_cannot_pass_as_sources(start):
    with pytest.raises(Invalid):
        plans.from_sources({"policy.remit": start + plan_text()})


@pytest.mark.parametrize(("items", "fits"), [(100_001, True), (100_002, False)])
def test_the_parts_of_an_expression_are_limited(items, fits):
    plan = forged(condition(SEED, ("list", None, [-1] * items)))
    with nullcontext() if fits else pytest.raises(Invalid, match="parts"):
        plans.from_upload(plan)


def test_the_size_of_sources_is_limited():
    text = "#" * plans.MAX_SOURCE_CHARACTERS
    assert not plans.from_sources({"policy.remit": text}).plan.rules
    with pytest.raises(Invalid, match="characters"):
        plans.from_sources({"policy.remit": text + "#"})
