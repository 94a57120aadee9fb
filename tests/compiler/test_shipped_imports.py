import pytest

import remit
import remit_std
from remit_compiler.lints import find_warnings


def compiled(text, **others):
    return remit.compile_sources({"policy.remit": text, **others})


def test_a_shipped_ruleset_is_imported_by_name_and_once():
    whole = remit.load(remit_std.rulesets()["airline"] / "policy.remit")
    policy = compiled('import "remit:airline" import "remit:airline/tools.yaml" import "remit:airline/./notes.remit"')
    assert policy.digest == whole.digest
    assert {clause.at.partition("/")[0] for rule in policy.plan.rules for clause in rule.clauses} == {"remit:airline"}
    assert find_warnings(policy.compiled) == []


def test_a_source_of_the_same_name_does_not_replace_it():
    policy = compiled('import "remit:support"', **{"remit:support/policy.remit": "", "tools.yaml": "tools: {}"})
    assert policy.plan.rules


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("remit:suport", "did you mean `support`?"),
        ("remit:support/tool.yaml", "did you mean `tools.yaml`?"),
        ("remit:../remit_std/pii.remit", "there are `agentdojo/banking`"),
        ("remit:/support/policy.remit", "must be a relative path"),
    ],
)
def test_only_shipped_files_can_be_named(path, words):
    with pytest.raises(remit.CompileError) as raised:
        compiled(f'import "{path}"')
    assert words in str(raised.value)
