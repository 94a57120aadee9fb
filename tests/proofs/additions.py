"""Generated rulesets that use origins, lasting memory, tuples, waivers, quorums, masks, SQL and local time."""

from tests.model.generate import PREAMBLE, Writer, some_events

SOURCES = ["input", "result of mail.read", "result of mail.*", "result.id of order.get", "result of effect read"]
QUERIES = ["SELECT a FROM t LIMIT 5", "SELECT * FROM u", "DELETE FROM t", "UPDATE s.t SET a = 1 WHERE b = 2"]
_LIFETIMES = ["60s", "60s", "1d"]


class AdditionsWriter(Writer):
    """Half of what it writes is one of the additions."""

    def truth(self, depth):
        if self.random.random() < 0.5:
            return super().truth(depth)
        string = lambda: self.string(0)  # noqa: E731
        local = 'local(now, "Europe/Berlin")'
        state = [
            lambda: f"{string()} {self.pick('from', 'not from')} {self.pick('input', 'vouched', 'vouched')}",
            lambda: f"{string()} from vouched",
            lambda: f"marked(paid, ({string()}, actor.id))",
            "marked(recent)",
            lambda: f"(last[{string()}] ?? 0) > 1",
        ]
        statement = lambda: self.pick(  # noqa: E731
            'q.kind != "select"', "(q.limit ?? 100) > 5", "not q.has_where", 'any(t not in ["t"] for t in q.tables)'
        )
        return self.pick(
            *state * 2 * self.may_read_state,
            lambda: f"{local}.hour {self.pick('<', '>=')} {self.pick('1', '9')}",
            f'{local}.weekday in ["sun", "mon"]',
            lambda: f"{self.pick('max', 'min')}([{self.number(0)}, cost]) > {self.literal_number()}",
            lambda: f'({string()}, actor.id) in [("a", "b"), ("b", "b")]',
            lambda: f"{string()} {self.pick('contains', 'matches')} {self.pick('/a|5/', '/(?:a|A )b/')}",
            lambda: (
                f"{self.pick('any', 'all')}(y {self.pick('in', 'not in')} ['a', 'ab'] for x in {self.strings(0)}"
                f"{self.pick('', ' if number(x) > 1')} for y in {self.pick('find(x, /a/)', '[x, text(path(x))]')})"
            ).replace("'", '"'),
            lambda: f'any({statement()} for q in sql(args.s, "postgres"))' if self.target == "probe" else "cost > 1",
        )

    def objection(self):
        if self.random.random() < 0.75:
            return super().objection()
        excluded = self.pick("", " except actor.id", ' except [actor.id, "b"]')
        return f'ask {self.pick(1, 2)} of "finance"{excluded} {self.condition()}'

    def write(self):
        return self.pick(
            super().write,
            lambda: f"mark paid with ({self.string(0)}, actor.id) for {self.pick(*_LIFETIMES)}",
            lambda: f"mark recent for {self.pick(*_LIFETIMES)} {self.condition()}",
            lambda: f"unmark recent {self.condition()}",
            lambda: f"remember last[x] = len(x) for x in {self.strings(1)} for 60s",
            lambda: f"redact {self.pick('/a|5/', '[/b/, /5/]', 'content', 'actor.id')}",
        )

    def limit(self):
        return super().limit().replace("per day", self.pick("per day", 'per day in "Asia/Tokyo"'))


def ruleset(random):
    """As text. It may not compile, as when a waiver's rule never asks."""
    writers = [AdditionsWriter(random) for _ in range(random.randint(1, 3))]
    statements = [
        *PREAMBLE,
        f"origin vouched = {', '.join(random.sample(SOURCES, 2))}",
        "rule sets_paid on output { mark paid with (content, actor.id) for 60s }",
        "rule sets_recent on usage { mark recent for 60s }",
        "rule sets_last on output { remember last[content] = cost for 60s }",
    ]
    for at, writer in enumerate(writers):
        statements.append(f"rule r{at} {writer.rule()}")
        if "\n  ask " in statements[-1] and random.random() < 0.5:
            until = writer.pick("", ' until "2027-02-01T00:00:00Z"')
            statements.append(f'waive r{at} when {writer.truth(1)}{until} because "x"')
    return "\n".join(statements)


def run(random):
    """In order of time, and with the call before each result that repeats its arguments."""
    events = []
    for event in sorted(some_events(random, 25), key=lambda event: event["time"]):
        if event.get("tool") == "probe" and "s" in event["arguments"] and random.random() < 0.5:
            event["arguments"] = event["arguments"] | {"s": random.choice(QUERIES)}
        if "source" in event and "arguments" in event:
            call = {key: event[key] for key in ("run_id", "actor", "time", "arguments")}
            events.append({**call, "kind": "tool_call", "tool": event["source"]})
        events.append(event)
    return events
