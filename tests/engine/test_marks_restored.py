import remit

RULES = "rule set on input { mark seen } rule clear on output { unmark seen }"


def test_a_restored_mark_is_freed_like_any_other():
    policy = remit.compile_sources({"policy.remit": RULES})
    kept = policy.engine()
    kept.decide({"run_id": "r", "kind": "input"})
    restored = policy.engine(kept.save())
    for engine in (kept, restored):
        engine.decide({"run_id": "r", "kind": "output"})
    assert restored.save() == kept.save()
    assert restored.save().endswith('"scopes":{}}')
