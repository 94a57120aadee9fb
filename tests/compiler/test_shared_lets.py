"""A let is checked once for each tool, however many rules use it. Each rule still gets all that the check found."""

import json

import pytest

import remit


def _tool(**properties):
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": True}
    return {"arguments": schema}


TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def compile_rules(text, **tools):
    head = f'import "tools.json" grant {", ".join(tools)}\n'
    return remit.compile_sources({"policy.remit": head + text, "tools.json": json.dumps({"tools": tools})})


def rules_that_fire(policy, tool, **arguments):
    decision = policy.engine().decide({"run_id": "r", "kind": "tool_call", "tool": tool, "arguments": arguments})
    return [finding.rule for finding in decision.findings]


def test_each_rule_hides_an_argument_from_the_tool_that_does_not_declare_it():
    rules = "".join(f'rule {name} on tool_call {{ deny when to == "eve" }}\n' for name in ("first", "second"))
    policy = compile_rules(f'let to = args.to ?? ""\n{rules}', a=_tool(to=TEXT), b=_tool(n=NUMBER))
    assert rules_that_fire(policy, "a", to="eve") == ["first", "second"]
    assert rules_that_fire(policy, "b", n=1, to="eve") == []


def test_a_rule_that_reads_a_key_in_brackets_sees_it_although_a_let_hides_it():
    text = """
        let options = args.options
        let extra = args.options.extra ?? ""
        rule r on a, b, c { deny when extra == "x" or options["extra"] == "y" }
    """
    plain = _tool(size=NUMBER)["arguments"]
    tools = {"a": _tool(options=plain), "b": _tool(options=plain), "c": _tool(options=_tool(extra=TEXT)["arguments"])}
    policy = compile_rules(text, **tools)
    assert [rules_that_fire(policy, tool, options={"size": 1, "extra": "y"}) for tool in "ab"] == [["r"], ["r"]]


def test_a_let_of_another_type_for_one_tool_is_an_error_in_each_rule():
    rules = "".join(f"rule {name} on tool_call {{ deny when size > 5 }}\n" for name in ("first", "second"))
    with pytest.raises(remit.CompileError) as caught:
        compile_rules(f"let size = args.size\n{rules}", a=_tool(size=NUMBER), b=_tool(size=TEXT))
    assert [(each.line, each.message[-7:]) for each in caught.value.diagnostics] == [(3, "for `b`"), (4, "for `b`")]
