"""Well-typed rulesets and events to try them on, for Hypothesis. Values come from small pools, so that they collide."""

import json

from hypothesis import strategies as st

import remit


def _object(required, **properties):
    return {"type": "object", "properties": properties, "required": required.split()}


_STRING, _NUMBER = {"type": "string"}, {"type": "number"}
_STRINGS = {"type": "array", "items": _STRING}
CATALOGUE = {
    "actor": _object("id role", id=_STRING, role={"enum": ["intern", "lead"]}),
    "data": {"caps": {"a": 5, "b": 20.5}, "aliases": {"a": "b", "ab": "a"}, "friends": ["a", "ab"], "nobody": []},
    "tools": {
        "pay": {
            "effect": "write",
            "arguments": _object(
                "amount", amount=_NUMBER, payee={**_STRING, "default": "a"}, fee={"type": ["number", "null"]}
            ),
        },
        "scale": {"effect": "write", "arguments": _object("n s", n={"type": "integer"}, s=_STRING)},
        "mail.send": {"effect": "send", "arguments": _object("to", to=_STRINGS, cc=_STRINGS)},
        "mail.read": {"effect": "read"},
        "probe": {"effect": "read", "arguments": _object("s v", s=_STRING, v={})},
        "order.get": {
            "effect": "read",
            "arguments": _object("id", id=_STRING),
            "result": _object("id total", id=_STRING, total=_NUMBER),
        },
        "wipe": {"effect": "destructive"},
    },
}
TEXTS = ["a", "b", "ab", "A b", "", "5", "/a", "/a/b", "/a/../b", "/ab"]
NUMBERS = [0, 1, 2, 5, 20.5, 0.1, 0.2, -1]
START = 1_801_439_900  # Just before the end of a month.
WINDOWS = ["run", "run", "60s", "fixed 60s", "day", "month", 'day in "Europe/Berlin"', 'month in "America/Lima"']
STATEMENTS = '["SELECT 1", "SELECT 1; DROP TABLE a", "nonsense"]'

# For each target, the strings, numbers, lists of strings, truth values and untyped values that it offers.
_ANYWHERE = {"string": ["actor.id", "run_id", "content"], "number": ["cost"], "list": ["data.friends", "data.nobody"]}
_OFFERS = {
    "pay": {"string": ["args.payee"], "number": ["args.amount", "(args.fee ?? 0)"], "truth": ["has(args.fee)"]},
    "scale": {"string": ["args.s"], "number": ["args.n"]},
    "mail.send": {"list": ["args.to", "(args.cc ?? [])"], "truth": ["(has(args.cc) and len(args.cc) > 1)"]},
    "probe": {"string": ["args.s"], "untyped": ["args.v", "args.v.k", "(args.v.k ?? args.v)", "args.v[0]"]},
    "pay, wipe": {"number": ["(args.amount ?? 1)"]},
    "result of order.get": {
        "string": ["args.id", '(result.id ?? "a")'],
        "number": ["(result.total ?? 0)"],
        "truth": ["failed", "has(result)"],
    },
    **{
        target: {}
        for target in ("any", "input", "usage", "effect write", "mail.* except mail.read", "result of mail.*")
    },
    "tool_call except effect read": {"truth": ['tool == "pay"']},
}
PREAMBLE = [
    'import "tools.json"',
    "grant pay, scale, mail.send, mail.read, probe, order.get",
    'score risk in ["low", "high"] "How risky is it?"',
    'let known(name) = name in data.friends or name starts with "/"',
    "rule sets_flag on output { mark flag }",
    'rule sets_seen on output { mark seen with content when content starts with "a" }',
    "rule sets_total on output { remember total[content] = cost when cost > 0 }",
]


class Writer:
    def __init__(self, random):
        self.random = random
        self.target = self.pick(*_OFFERS, "pay", "scale", "probe")
        self.may_read_scores = self.may_read_state = True
        self.variables = []

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def offered(self, kind):
        return [*_OFFERS[self.target].get(kind, []) * 3, *_ANYWHERE.get(kind, [])]

    def text(self):
        return json.dumps(self.pick(*TEXTS))

    def literal_list(self):
        return json.dumps(self.random.sample(TEXTS, self.random.randint(0, 3)))

    def literal_number(self):
        return str(self.pick(*NUMBERS))

    def string(self, depth):
        leaves = [*self.offered("string"), *self.variables * 3]
        if depth <= 0:
            return self.pick(*leaves)
        inner = lambda: self.string(depth - 1)  # noqa: E731
        return self.pick(
            *leaves,
            lambda: f"lower({inner()})",
            lambda: f"({inner()} + {self.text()})",
            lambda: f"data.aliases[{inner()}]",
            lambda: f"{self.strings(depth - 1)}[0]",
        )

    def number(self, depth):
        if depth <= 0:
            return self.pick(*self.offered("number"))
        inner = lambda: self.pick(self.literal_number, lambda: self.number(depth - 1))  # noqa: E731
        recalled = [lambda: f"total[{self.string(0)}]", lambda: f"(total[{self.string(1)}] ?? 1)"]
        return self.pick(
            *self.offered("number"),
            *self.offered("untyped"),
            *recalled * self.may_read_state,
            lambda: f"({self.number(depth - 1)} {self.pick('+', '-', '*')} {inner()})",
            lambda: f"len({self.pick(self.string(depth - 1), self.strings(depth - 1))})",
            lambda: f"data.caps[{self.string(depth - 1)}]",
            lambda: f"number({self.string(0)})",
            lambda: f"{self.pick('max', 'min')}({self.loop(lambda: f'len({self.string(0)})', depth)})",
            lambda: f"sum({self.loop(lambda: f'len({self.string(0)})', depth)})",
        )

    def strings(self, depth):
        if depth <= 0:
            return self.pick(*self.offered("list"))
        return self.pick(
            *self.offered("list"),
            lambda: f"[{self.string(depth - 1)}, {self.text()}]",
            lambda: f"({self.strings(depth - 1)} + {self.literal_list()})",
            lambda: f"[{self.loop(lambda: self.string(depth - 1), depth)}]",
        )

    def loop(self, element, depth):
        source, name = self.strings(depth - 1), f"x{len(self.variables)}"
        self.variables.append(name)
        text = f"{element()} for {name} in {source}" + self.pick("", "", lambda: f" if {self.truth(0)}")
        self.variables.pop()
        return text

    def truth(self, depth):
        order = self.pick("<", "<=", ">", ">=", "==", "!=")
        untyped = [lambda: f"{self.pick(*self.offered('untyped'))} {self.pick('==', '!=')} {self.pick('5', self.text)}"]
        marks = ["marked(flag)", "marked(seen)", lambda: f"marked(seen, {self.string(depth)})"]
        text_or_list = lambda: self.pick(self.text, self.literal_list)  # noqa: E731
        simple = [
            *[lambda: f"{self.number(depth)} {order} {self.literal_number()}"] * 3,
            lambda: f"{self.number(depth)} {order} {self.number(depth)}",
            lambda: f"{self.string(depth)} {self.pick('==', '!=')} {self.pick(self.text, self.string(depth))}",
            lambda: (
                f"{self.string(depth)} {self.pick('in', 'not in')} {self.pick(self.literal_list, self.strings(depth))}"
            ),
            lambda: f"{self.string(0)} {self.pick('starts with', 'not ends with')} {text_or_list()}",
            lambda: (
                f"{self.string(0)} contains {self.pick(chr(34) + 'a B' + chr(34), '/b+/', chr(34) + 'b' + chr(34))}"
            ),
            lambda: f'path({self.string(0)}) {self.pick("under", "strictly under")} "/a"',
            lambda: f"known({self.string(0)})",
            'actor.role == "intern"',
            self.pick('local(now, "Asia/Kolkata").minute < 30', 'local(now, "America/Lima").weekday == "sun"'),
            lambda: f'any(q.kind == "drop" for q in sql({STATEMENTS}[len({self.string(0)})], "sqlite"))',
            *self.offered("truth"),
            *untyped * len(self.offered("untyped")[:2]),
            *marks * self.may_read_state,
            *['risk == "high"', 'risk < "high"'] * self.may_read_scores,
        ]
        if depth <= 0 or self.random.random() < 0.4:
            test = self.pick(*simple)
            return test.replace('"A b"', '"a b"') if test.startswith("lower(") else test  # Or it would not compile.
        inner = lambda: self.truth(depth - 1)  # noqa: E731
        return self.pick(
            lambda: f"({inner()} and {inner()})",
            lambda: f"({inner()} or {inner()})",
            lambda: f"not ({inner()})",
            lambda: f"{self.pick('any', 'all')}({self.loop(inner, depth)})",
        )

    def condition(self):
        return f"{self.pick('when', 'when', 'unless')} {self.truth(self.random.randint(0, 2))}"

    def objection(self):
        action = self.pick("deny", "ask", "ask", "warn")
        self.may_read_scores = True
        text = f"{action} {self.condition()}" + self.pick("", " if unknown ask") * (action == "deny")
        self.may_read_scores = False
        return text

    def limit(self):
        bound = self.pick("1", "2", "3", "20.5", lambda: self.number(1))
        measure = self.pick("calls", "calls", "events", lambda: f"of {self.number(self.pick(0, 0, 1))}")
        self.may_read_state = False
        key = self.pick("", "", lambda: f" by {self.string(self.pick(0, 1))}")
        self.may_read_state = True
        rest = f"{measure} per {self.pick(*WINDOWS)}{key}"
        twin = self.pick("", "", f" limit 5 {rest}")
        return f"limit {bound} {rest}{self.pick('', '', ' else ask', ' else warn')}{twin}"

    def write(self):
        value = lambda: self.pick(self.string(1), self.strings(1))  # noqa: E731
        what = self.pick(
            "mark flag",
            "unmark flag",
            "unmark seen",
            lambda: f"mark seen with {value()}",
            lambda: f"mark seen with {value()}",
            lambda: f"unmark seen with {value()}",
            lambda: f"remember total[{self.string(1)}] = {self.number(1)} * 1",
        )
        return f"{what} {self.pick('', self.condition)}"

    def rule(self):
        """A rule, but for the keyword and its name."""
        self.may_read_scores = False
        guard = self.pick("", "", "", lambda: f" when {self.truth(1)}")
        forms = (self.objection, self.objection, self.objection, self.limit, self.write)
        clauses = "\n  ".join(self.pick(*forms) for _ in range(self.random.randint(1, 3)))
        return f"on {self.target}{guard} {{\n  {clauses}\n}}"


def _event(random):
    pick = random.choice
    texts = lambda: random.choices(TEXTS, k=random.randint(0, 3))  # noqa: E731
    arguments = {
        "pay": {"amount": pick(NUMBERS), **pick([{}, {"payee": pick(TEXTS)}]), **pick([{}, {"fee": pick([None, 2])}])},
        "scale": {"n": pick([0, 1, 2, 5, 21]), "s": pick(TEXTS)},
        "mail.send": {"to": texts(), **pick([{}, {"cc": texts()}])},
        "probe": {"s": pick(TEXTS), "v": pick([5, "5", "a", True, None, [2], [], {"k": 5}, {"k": "a"}, {}])},
        "order.get": {"id": pick(TEXTS)},
    }
    tool = pick([*CATALOGUE["tools"], *arguments, "pay", "scale", "mail.other"])
    answer = {"result": {"id": pick(TEXTS), "total": pick([*NUMBERS, "five"])}}
    call = {"kind": "tool_call", "tool": tool, "arguments": arguments.get(tool, {})}
    event = pick(
        [
            *[call] * 9,
            {**call, "arguments": {"amount": "5"}},
            {"kind": pick(["input", "output", "output"]), "content": pick(TEXTS)},
            {"kind": "output", "content": pick(TEXTS), "reported_cost_usd": pick([1, 20.5])},
            {"kind": "usage", "reported_cost_usd": pick([0, 0.1, 2])},
            {"kind": "context", "source": pick(["mail.read", "mail.other"]), "content": pick(TEXTS)},
            {"kind": "context", "source": "order.get", **answer, **pick([{}, {"arguments": arguments["order.get"]}])},
            {"kind": "context", "source": "order.get", "failed": True, "arguments": arguments["order.get"]},
        ]
    )
    actor = {"id": pick("ab"), "role": pick(["intern", "lead"])}
    scores = pick([{}, {"scores": {"risk": pick(["low", "low", "high", "odd"])}}])
    return {"run_id": pick("aab"), "actor": actor, **event, **scores}, pick([0, 0, 1, 30, 59, 60, -45, 86_400])


def _in_time(steps):
    events, now = [], START
    for event, pause in steps:
        now += pause
        events.append({**event, "time": now})
    return events


randoms = st.randoms(use_true_random=True)
rules = randoms.map(lambda random: Writer(random).rule())
_extras = st.sets(st.sampled_from(["default ask", "grant wipe", 'grant wipe when actor.role == "lead"'])).map(sorted)
rulesets = st.builds(
    lambda bodies, extras: [*PREAMBLE, *extras, *(f"rule r{at} {body}" for at, body in enumerate(bodies))],
    st.lists(rules, min_size=1, max_size=6),
    _extras,
)
"""Each is a list of statements."""

runs = st.lists(randoms.map(_event), min_size=12, max_size=40).map(_in_time)


def some_events(random, count):
    return _in_time([_event(random) for _ in range(count)])


def compile_statements(statements):
    return remit.compile_sources({"policy.remit": "\n".join(statements), "tools.json": json.dumps(CATALOGUE)})
