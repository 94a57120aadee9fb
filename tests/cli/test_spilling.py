import pytest
from hypothesis import given
from hypothesis import strategies as st

import remit
from remit.logs import Entry
from remit.replay import Replay, spilling
from remit_engine.state.cells import run_scope
from tests.cli.shop import PREAMBLE, TOOLS, fetched, refund

RULES = """
rule seen on result of fetch { mark named with content }
rule known on refund { ask unless marked(named, args.note) }
rule rate on refund { limit 1.5 of args.amount per 5s by args.note  limit 4 calls per run }
"""
RUNS, NOTES = st.sampled_from("rst"), st.sampled_from("abc")
STEPS = st.one_of(
    st.builds(refund, st.just(0.7), NOTES, run_id=RUNS, time=st.integers(0, 20)),
    st.builds(fetched, NOTES, run_id=RUNS, time=st.just(0)),
    RUNS,
    st.integers(0, 20),
)


@pytest.fixture(scope="module")
def policy():
    return remit.compile_sources({"policy.remit": PREAMBLE + RULES, "tools.yaml": TOOLS})


@given(st.lists(STEPS, min_size=20, max_size=50))
def test_what_has_moved_to_the_file_still_counts(policy, steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spilling, "FIRST_PERIOD_WRITES", 0)
        replay, engine = Replay(policy.evaluator, approve=True), policy.engine()
    for step in steps:
        match step:
            case str(run_id):
                replay.state.drop(run_scope(run_id)), engine.end_run(run_id)
            case int(now_s):
                replay.state.expire(now_s * 10**9), engine.expire(now_s)
            case event:
                decision = engine.decide(event)
                engine.approve(event, decision)
                assert replay.decide(Entry("log", 1, event)) == decision


def test_memory_stays_flat_as_runs_and_keys_go_by(policy, monkeypatch):
    monkeypatch.setattr(spilling, "FIRST_PERIOD_WRITES", 100)
    replay = Replay(policy.evaluator, approve=True)
    for number in range(1_000):
        replay.decide(Entry("log", 1, refund(1, str(number), run_id=str(number), time=number)))
    assert len(replay.state._recent | replay.state._older) <= 200
    assert replay.state.get(run_scope("0"))
