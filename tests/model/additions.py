"""Rulesets that also use redaction, waivers, named approvers, lasting memory, tuples and origins."""

from tests.model.generate import PREAMBLE, START, Writer, randoms, some_events

_PREAMBLE = [
    *PREAMBLE,
    "origin vouched = input, result of order.get, result of mail.read",
    'rule sets_lately on output { mark lately with content for 60s when content starts with "a" }',
    "rule sets_hot on usage { mark hot for 60s when cost > 1 }",
    "rule sets_level on output { remember level[content] = cost for 60s when cost > 0 }",
    "rule sets_pair on input { mark pair with (actor.id, content) }",
]
_FIELDS = {
    "pay": ["args.payee"],
    "scale": ["args.s"],
    "probe": ["args.s"],
    "result of order.get": ["result.id", "args.id"],
}


class AdditionsWriter(Writer):
    def pair(self):
        return f"({self.string(0)}, {self.string(1)})"

    def number(self, depth):
        if depth > 0 and self.may_read_state and self.random.random() < 0.2:
            return self.pick(f"level[{self.string(0)}]", f"(level[{self.string(0)}] ?? 1)")
        return super().number(depth)

    def truth(self, depth):
        if self.random.random() < 0.6:
            return super().truth(depth)
        of_state = [
            "marked(hot)",
            "marked(lately)",
            *[lambda: f"marked(lately, {self.string(0)})"] * 2,
            lambda: f"marked(pair, {self.pair()})",
            *[lambda: f"{self.string(0)} {self.pick('from', 'not from')} {self.pick('input', 'vouched')}"] * 3,
        ]
        return self.pick(
            lambda: f"{self.pair()} == ({self.string(0)}, {self.text().lower()})", *of_state * self.may_read_state
        )

    def objection(self):
        if self.random.random() < 0.85:
            return super().objection()
        return f'ask 1 of "finance" except {self.string(0)} {self.condition()}'

    def limit(self):
        if self.random.random() < 0.6:
            return super().limit()
        self.may_read_state = False
        key = self.pick(self.pair, lambda: self.string(0))
        self.may_read_state = True
        return f"limit {self.pick(1, 2, 3)} calls per {self.pick('run', '60s')} by {key}{self.pick('', ' else ask')}"

    def write(self):
        if self.random.random() < 0.3:
            return super().write()
        value = lambda: self.pick(self.string(1), self.strings(1))  # noqa: E731
        what = self.pick(
            lambda: f"mark hot for {self.pick('60s', '90s')}",
            "unmark hot",
            "unmark lately",
            *[lambda: f"mark lately with {value()} for {self.pick('60s', '90s')}"] * 2,
            lambda: f"unmark lately with {value()}",
            lambda: f"{self.pick('mark', 'mark', 'unmark')} pair with {self.pair()}",
            lambda: f"remember level[{self.string(1)}] = {self.number(0)} * 1 for 60s",
        )
        return f"{what} {self.pick('', self.condition)}"

    def statements(self, name):
        """A rule, and perhaps a waiver of it and a rule that masks what it reads."""
        rule = self.rule()
        yield f"rule {name} {rule}"
        if any(asks in rule for asks in ("ask when", "ask unless", "else ask")) and self.random.random() < 0.5:
            until = self.pick("", ' until "2027-02-01T00:02:00Z"')
            yield f'waive {name} when {self.truth(0)}{until} because "It is usual."'
        if self.random.random() < 0.25:
            guard = self.pick("", lambda: f" when {self.truth(0)}")
            what = self.pick("/b+/", *_FIELDS.get(self.target, []))
            yield f"rule hides_{name} on {self.target}{guard} {{ redact {what} }}"


def some_ruleset(random):
    extras = random.sample(["default ask", "grant wipe", "rule hides_id on order.get { redact args.id }"], 2)
    rules = (AdditionsWriter(random).statements(f"r{at}") for at in range(random.randint(2, 7)))
    return [*_PREAMBLE, *extras[: random.randint(0, 2)], *(statement for rule in rules for statement in rule)]


def some_run(random):
    """Events with ids, on a clock that never runs backwards, as a gate's does not."""
    events, now = [], START
    for number, event in enumerate(some_events(random, random.randint(20, 40))):
        now += random.choice([0, 0, 0, 1, 10, 30, 59, 60])
        events.append({**event, "event_id": f"e{number}", "time": now})
    return events


rulesets, runs = randoms.map(some_ruleset), randoms.map(some_run)
"""Each ruleset is a list of statements."""
