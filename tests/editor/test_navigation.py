"""Hover, go to definition and rename."""

import re
import shutil
from random import Random

import pytest
from pygls.exceptions import JsonRpcException

import remit
import remit_std
from tests.editor.conftest import HEAD

POLICY = (
    HEAD
    + """\
import std.net
group money = refund.*
origin vouched = input, result.id of order.get
score risk in ["low", "high"] "Is it risky?"
grant orders.read, mail.send

# The most that goes back at once.
let most = data.limits.refund
let worn(item) = item.state == "worn"
let was(what, where) = marked(what) and content from where

rule note on input { mark seen  remember spent[run_id] = 1 }
rule large on money {
  ask when args.amount > most or any(worn(line) for line in args.lines) or has(args.address.city)
  deny when was(seen, vouched) and has(spent[run_id]) and risk == "high" and tool in money
}
rule links on mail.send { ask when any(h under net.private for h in net.hosts(lower(args.to[0]))) }
waive large when actor.role == "agent" because "They know."
"""
)


def at(marked):
    assert marked.replace("‸", "") in POLICY
    return POLICY.replace(marked.replace("‸", ""), marked, 1)


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("args.am‸ount", "```remit\namount: number\n```\n\nIn whole euros."),
        ("address.city‸", "city: string (may be absent)\n```\n\nWhere it goes."),
        ("item.st‸ate", 'state: "new" or "worn"'),
        ("worn(‸line)", "line: map with state"),
        ("> mo‸st", "let most = data.limits.refund\n# Type: number\n```\n\nThe most that goes back at once."),
        (
            "on mail.‸send",
            "mail.send(\n  to: list of string,\n)\n```\n\nSend mail.\n\nEffects: write, send, destructive.",
        ),
        ("on mon‸ey", "Tools: refund.create."),
        ("net.ho‸sts", "# Type: list of host\n```\n\nThe host of every link in a text, bare domains included."),
        ("low‸er(", "lower(string): string\n```\n\nThe string in lower case."),
        ("‸args.to", "args: map with to\n```\n\nThe call's arguments."),
        ("was(se‸en", "mark seen"),
        ("actor.ro‸le", 'role: "trainee" or "agent"'),
    ],
)
def test_hover(editor, policy, place, shown):
    assert shown in editor.hover(policy, at(place))


def test_a_description_stays_text(editor, policy):
    assert r"Pay money back. !\[x\](https:" in editor.hover(policy, HEAD + "rule r on refund.‸create { deny }")


@pytest.mark.parametrize("place", ["ask wh‸en", "# The m‸ost", '"They ‸know."'])
def test_there_is_no_hover_where_there_is_no_name(editor, policy, place):
    assert editor.hover(policy, at(place)) is None


@pytest.mark.parametrize(
    ("place", "definition"),
    [
        ("> mo‸st", ("policy.remit", 10, "most")),
        ("= it‸em.state", ("policy.remit", 11, "item")),
        ("worn(li‸ne)", ("policy.remit", 16, "line")),
        ("in mon‸ey", ("policy.remit", 4, "money")),
        ("was(se‸en", ("policy.remit", 14, "seen")),
        ("seen, vou‸ched", ("policy.remit", 5, "vouched")),
        ("has(sp‸ent", ("policy.remit", 14, "spent")),
        ("and ri‸sk", ("policy.remit", 6, "risk")),
        ("waive la‸rge", ("policy.remit", 15, "large")),
        ('"too‸ls.yaml"', ("tools.yaml", 1, "")),
        ("of order.g‸et", ("tools.yaml", 9, "order.get")),
        ("ref‸und.*", ("tools.yaml", 14, "refund.create")),
        ("orders.re‸ad", ("tools.yaml", 9, "order.get")),
        ("args.am‸ount", ("tools.yaml", 21, "amount")),
        ("address.ci‸ty", ("tools.yaml", 32, "city")),
        ("item.st‸ate", ("tools.yaml", 27, "state")),
        ("result.i‸d", ("tools.yaml", 13, "id")),
        ("actor.ro‸le", ("tools.yaml", 3, "role")),
        ("limits.ref‸und", ("tools.yaml", 7, "refund")),
        ("on mail.se‸nd", ("mail.json", 2, '"name"')),
        ("args.t‸o", ("mail.json", 4, '"to"')),
        ("std.n‸et", ("net.remit", 1, "")),
    ],
)
def test_definition(editor, policy, place, definition):
    assert editor.definitions(policy, at(place)) == [definition]


def test_definition_in_files_that_come_with_remit(editor, policy):
    ((file, _, word),) = editor.definitions(policy, at("net.pri‸vate"))
    assert (file, word) == ("net.remit", "private")
    text = 'import "remit:coding-agent" waive installs when on‸ly("npm install") because "Reviewed."'
    ((file, _, word),) = editor.definitions(policy, text)
    assert (file, word) == ("exceptions.remit", "only")


@pytest.mark.parametrize(
    "place",
    [
        "let wo‸rn",
        "= it‸em.state",
        "for li‸ne",
        "in mon‸ey",
        "mark se‸en",
        "origin vou‸ched",
        "has(sp‸ent",
        "waive la‸rge",
    ],
)
def test_rename(editor, policy, place):
    old = re.search(r"\w*‸\w*", place)[0].replace("‸", "")
    assert editor.rename(policy, at(place), "größer") == {policy.name: re.sub(rf'\b{old}\b(?!")', "größer", POLICY)}


def test_rename_leaves_other_symbols_of_the_same_name(editor, policy):
    text = "let {0} = 1 rule id on input {{ mark id deny when any(id > 1 for id in [{0}]) or actor.id == text({0}) }}"
    renamed = editor.rename(policy, HEAD + text.format("id").replace("id", "i‸d", 1), "one")
    assert renamed == {policy.name: HEAD + text.format("one")}


def test_rename_follows_a_shared_file_into_each_ruleset(editor, policy):
    policy.with_name("shared.remit").write_bytes("\ufefflet most = 5\r\n".encode())
    policy.with_name("other.remit").write_text('import "shared.remit" import "more.remit"')
    policy.with_name("more.remit").write_text("rule b on usage { deny when cost > most }")
    policy.with_name("apart.remit").write_text("let most = 1")
    assert editor.rename(policy, 'import "shared.remit" rule a on usage { ask when cost > mo‸st }', "cap") == {
        "policy.remit": 'import "shared.remit" rule a on usage { ask when cost > cap }',
        "shared.remit": "let cap = 5\r\n",
        "more.remit": "rule b on usage { deny when cost > cap }",
    }


def test_renaming_a_rule_mends_its_tests(editor, policy):
    tests = "tests:\n- steps:\n  - {{tool: large, expect: ask, by: {0}}}\n  - {{tool: a, by: [links, '{0}']}}\n"
    policy.with_name("policy.test.yaml").write_text(tests.format("large"))
    policy.with_name("other.test.yaml").write_text(tests.format("large"))
    renamed = editor.rename(policy, at("rule la‸rge"), "big")
    assert renamed == {policy.name: POLICY.replace("large", "big"), "policy.test.yaml": tests.format("big")}


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (at("on mail.se‸nd"), "post", "is a tool of the agent's own"),
        (at("args.am‸ount"), "sum", "is a field of the agent's own"),
        (at("score ri‸sk"), "danger", "The host sends the score"),
        (at("net.ho‸sts"), "sites", "not a name that this ruleset gives"),
        (at("ask wh‸en"), "x", "There is no name here"),
        (at("let mo‸st"), "two words", "is not a name"),
        (at("let mo‸st"), "not", "is not a name"),
        (at("let mo‸st"), "worn", "already means something else"),
        (at("let mo‸st"), "cost", "already means something else"),
        (at("let wo‸rn"), "len", "already means something else"),
        ("let ‸a = 1", "cost", "would not compile: `cost` is already built in"),
        (at("(wh‸at, where)"), "content", "already means something else"),
        (at("group mo‸ney"), "input", "already means something else"),
        (at("rule la‸rge"), "links", "already means something else"),
        ("rule r on input { mark ‸a  mark b }", "b", "already means something else"),
        ("let ‸f(x) = x  rule r on usage { deny when f(cost) > max([1]) }", "max", "already means something else"),
        (at("mark se‸en") + "let seen = 1", "read", "has several meanings"),
        (at("let mo‸st") + "rule broken on input { deny when most > }", "cap", "Mend the syntax errors"),
        (at("let mo‸st") + 'import "missing.remit"', "cap", "Mend the imports"),
        ('import "remit:coding-agent" waive inst‸alls when true because "."', "x", "comes with Remit"),
    ],
    ids=lambda value: value[-30:],
)
def test_rename_is_refused(editor, policy, text, name, cause):
    with pytest.raises(JsonRpcException, match=cause):
        editor.rename(policy, text, name)


def test_a_renamed_ruleset_compiles_to_the_same_rules(editor, tmp_path):
    folder = shutil.copytree(remit_std.rulesets()["coding-agent"], tmp_path / "rules")
    policy, before = folder / "policy.remit", remit.load(folder / "policy.remit").plan
    names = re.findall(r"^(?:let|group) (\w+)", policy.read_text(encoding="utf-8"), re.MULTILINE)
    for name in Random(0).sample(names, 8):
        text = re.sub(rf"(?m)^(let|group) {name}\b", rf"\1 ‸{name}", policy.read_text(encoding="utf-8"))
        for file, renamed in editor.rename(policy, text, f"new_{name}").items():
            (folder / file).write_text(renamed, encoding="utf-8")
    assert remit.load(policy).plan.digest == before.digest


def test_every_stage_of_typing_a_ruleset_is_answered(editor, policy):
    for end in range(len(HEAD), len(POLICY), 5):
        editor.hover(policy, POLICY[:end] + "‸")
        labels = editor.completions(policy, POLICY[:end] + "‸")
        assert not any("cursor" in label for label in labels)
