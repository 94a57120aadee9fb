"""One pattern is said to include another only if RE2 agrees on every text."""

from itertools import product
from random import Random

import pytest

from remit_engine.functions.dispatch import Against
from remit_engine.functions.text.patterns import compile_pattern
from remit_proofs.plans.patterns import includes

TEXTS = ["".join(each) for size in range(5) for each in product("abA", repeat=size)]


@pytest.mark.parametrize(
    ("wide", "narrow", "expected"),
    [
        ("a|b", "a", True),
        ("x(?:a|b)y", "xay", True),
        ("ab?", "a", True),
        ("(?i)a|b", "(?i)b", True),
        ("a|b", "(?i)b", False),
        ("a|b", "a(?i)|b", False),
        ("[a|b]", "a", False),
        ("(?:a|b)+", "a*", False),
    ],
)
def test_inclusion(wide, narrow, expected):
    assert includes(wide, narrow) == expected


def pattern(random, depth):
    if depth == 0:
        return random.choice(["a", "b", "a", "(?i)a", "$", ""])
    form = random.choice(["{}{}", "{}|{}", "(?:{}|{})", "(?:{})?", "({})+", "(?i:{})"])
    return form.format(pattern(random, depth - 1), pattern(random, random.randrange(depth)))


def test_no_text_refutes_an_inclusion():
    random = Random(1)
    sources = sorted({pattern(random, random.randint(1, 3)) for _ in range(150)})
    matched = {each: set(filter(Against("matches", compile_pattern(each))[str], TEXTS)) for each in sources}
    claimed = [
        (wide, narrow) for wide, narrow in product(sources, sources) if wide != narrow and includes(wide, narrow)
    ]
    assert len(claimed) > 50
    assert [each for each in claimed if not matched[each[0]] >= matched[each[1]]] == []
