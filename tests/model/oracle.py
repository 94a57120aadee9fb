"""A slow, obvious interpreter of the syntax tree, written from the language reference. It shares only the parser.

It knows the part of the language that `generate.py` writes.
"""

import math
import re
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import NamedTuple

from remit_lang import syntax
from remit_lang.parsing.parser import parse
from tests.model.history import GONE, Memory, came_from, in_window, leaves, sent_texts
from tests.model.values import (
    DOUBT,
    FUNCTIONS,
    Unknown,
    as_key,
    binary,
    conform,
    doubt_in,
    every,
    exact,
    lines,
    local,
    member,
    negate,
    some,
)

PLAIN, MASKED = object(), object()  # The keys of a mark without a value, and of a limit whose key is masked.


class Objection(NamedTuple):
    rule: str
    action: str
    clause: int = 0
    is_waivable: bool = False
    needs: frozenset = frozenset()


class Answer(NamedTuple):
    verdict: str
    findings: list  # Pairs of a rule and an action.
    needs: list
    masked: list  # JSON Pointers.
    waived: list  # Names of rules.
    shown: frozenset  # The questions that an approval answers.
    amounts: dict  # What the call holds while it waits, by counter.


class Oracle:
    def __init__(self, text, catalogue):
        module, errors = parse(text, "policy.remit")
        assert not errors
        self.catalogue = catalogue
        self.of = defaultdict(list)
        for statement in module.statements:
            self.of[type(statement)].append(statement)
        self.lets = {let.name.text: let for let in self.of[syntax.Let]}
        self.origins = {origin.name.text: origin.sources for origin in self.of[syntax.Origin]}
        clauses = (clause for rule in self.of[syntax.Rule] for clause in rule.clauses)
        self.lasting = {clause.name.text for clause in clauses if getattr(clause, "lifetime", None)}
        self.memories = defaultdict(Memory)
        self.entries = defaultdict(list)
        self.sightings = defaultdict(list)

    def decide(self, event, *, approves=None, ran=False, held=()):
        """`approves` is the `Answer` that asked. `held` has the `amounts` of the other calls that wait."""
        is_call, again = event["kind"] == "tool_call", approves is not None
        places = self.places_to_mask(event)
        self.masked = masked(event, [*places.items(), *self.places_in_answered_call(event).items()])
        fault, findings = self.admit(event)
        charges, writes, skipped = {}, [], ["events"] * again + ["calls"] * (not is_call)
        for rule, clause, when in self.clauses():
            if isinstance(clause, syntax.Objection):
                findings.append(self.objection(rule, clause, when))
            elif isinstance(clause, syntax.Mark | syntax.Remember):
                writes.append(self.plan_write(clause, when))
            elif isinstance(clause, syntax.Limit) and clause.measure not in skipped:
                findings += self.limit(rule, clause, charges, held, is_counted=again and not is_call)
        findings = [fault] if fault else findings
        waived = {each.rule for each in findings if each.is_waivable and self.is_waived(each.rule)}
        shown = approves.shown if again else frozenset()
        findings = [
            each
            for each in findings
            if not (each.is_waivable and each.rule in waived) and not (each.action == "ask" and each.clause in shown)
        ]
        verdict = next((action for action in ("deny", "ask") if action in {f.action for f in findings}), "allow")
        happens = (verdict == "allow" or ran) if is_call else not again
        charges = {counter: charge for counter, charge in charges.items() if charge}
        for counter, charge in charges.items():
            if happens or counter[1] == "events":
                self.entries[counter].append(charge)
        if happens:
            self.write(writes)
            self.note_sightings(event)
        needs = {score for each in findings for score in each.needs}
        return Answer(
            verdict,
            sorted(each[:2] for each in findings),
            [] if verdict == "deny" else sorted(needs),
            sorted(places),
            [] if verdict == "deny" else sorted(waived),
            shown | {each.clause for each in findings if each.action == "ask"},
            {counter: charge[1] for counter, charge in charges.items() if is_call and counter[1] != "events"},
        )

    def admit(self, event):
        """Steps 1 to 4. Gives the first denial, and the findings that are no denial."""
        self.read(event)
        if event["kind"] != "tool_call":
            return Objection("remit.result", "deny") if self.names["result"] is DOUBT else None, []
        if self.tool is None:
            unlisted = Objection("remit.tool", "ask" if self.of[syntax.DefaultAsk] else "deny")
            return (None, [unlisted]) if unlisted.action == "ask" else (unlisted, [])
        grants = [grant for grant in self.of[syntax.Grant] if self.name in [each.name for each in grant.permissions]]
        if not any(grant.condition is None or self.value(grant.condition, {}) is True for grant in grants):
            return Objection("remit.permission", "deny"), []
        return Objection("remit.arguments", "deny") if self.names["args"] is DOUBT else None, []

    def read(self, event):
        self.event, self.name = event, event.get("tool", event.get("source"))
        self.tool = tool = self.catalogue["tools"].get(self.name)
        self.names = exact({"actor": event["actor"], "data": self.catalogue["data"], "run_id": event["run_id"]})
        self.names |= {"tool": self.name, "failed": event.get("failed", False), "args": DOUBT, "result": None}
        self.names["cost"] = exact(event.get("reported_cost_usd", 0))
        if tool and "arguments" in event:
            self.names["args"] = conform(event["arguments"], tool.get("arguments", {}), closed=True)
        if "result" in event:
            self.names["result"] = conform(event["result"], tool["result"])
        arguments = self.names["args"] if tool else event.get("arguments")
        told = [arguments] if event["kind"] == "tool_call" else [event.get("content"), self.names["result"]]
        self.names["content"] = doubt_in(*told) or "\n".join(filter(None, ("\n".join(lines(part)) for part in told)))

    @contextmanager
    def reading(self, other):
        event = self.event
        self.read(other)
        yield
        self.read(event)

    def clauses(self):
        """Each clause whose condition is not false, with its rule's name and that condition."""
        for rule in filter(self.selects, self.of[syntax.Rule]):
            guard = True if rule.condition is None else self.value(rule.condition, {})
            for clause in rule.clauses:
                if (when := every([guard, self.condition(getattr(clause, "condition", None))])) is not False:
                    yield rule.name.text, clause, when

    def selects(self, rule):
        exceptions = [each for each in rule.exceptions if self.tool or not isinstance(each, syntax.Effect)]
        return any(map(self.fits, rule.targets)) and not any(map(self.fits, exceptions))

    def fits(self, target, kind="tool_call"):
        match target:
            case syntax.Kind(name=name):
                return name in ("any", self.event["kind"])
            case syntax.ResultOf(tools=tools):
                return self.fits(tools, "context")
            case _ if self.event["kind"] != kind:
                return False
            case syntax.Effect(name=name):
                return name.text == self.tool["effect"] if self.tool else name.text != "read"
        return fnmatchcase(self.name, target.name)

    def objection(self, rule, clause, when):
        in_doubt = isinstance(when, Unknown)
        softened = in_doubt and clause.action == "deny" and (clause.if_unknown_ask or None not in when)
        action, excluded = "ask" if softened else clause.action, clause.approvers and clause.approvers.excluded
        if excluded and doubt_in(self.value(excluded, {})):
            action = "deny"
        is_waivable = clause.action == "ask" and not clause.approvers
        return Objection(rule, action, id(clause), is_waivable, when - {None} if in_doubt else frozenset())

    def is_waived(self, rule):
        return any(
            waiver.rule.text == rule
            and self.value(waiver.condition, {}) is True
            and (not waiver.until or self.event["time"] < datetime.fromisoformat(waiver.until.value).timestamp())
            for waiver in self.of[syntax.Waiver]
        )

    def limit(self, rule, limit, charges, held, is_counted):
        """Adds the event's charge to `charges`, or `None` if the limit refuses it."""
        action = limit.otherwise or "deny"
        bound, keys = self.value(limit.bound, {}), self.keys_of(limit)
        amount = Fraction(1) if isinstance(limit.measure, str) else self.value(limit.measure, {})
        if doubt_in(*keys) or type(bound) is not Fraction or type(amount) is not Fraction or amount < 0:
            return [Objection(rule, "warn" if action == "warn" else "deny")]
        run = self.event["run_id"] if limit.window.kind == "run" else None
        own, shared = ((rule, limit.measure, limit.window, limit.keys, each, run) for each in (keys, MASKED))
        with self.reading(self.masked):
            counter = own if self.keys_of(limit) == keys else shared
        total = self.spent(own) + self.spent(shared) + sum(amounts.get(counter, 0) for amounts in held)
        if not is_counted:
            total += amount
            charges.setdefault(counter, (self.present(counter), amount))
        if total <= bound:
            return []
        if action == "deny" and limit.measure == "events":
            charges[counter] = None
        return [Objection(rule, action, id(limit), action == "ask")]

    def keys_of(self, limit):
        return tuple(as_key(self.value(key, {})) for key in limit.keys)

    def present(self, counter):
        return max([self.event["time"], *(time for time, _ in self.entries[counter])])

    def spent(self, counter):
        return sum(amount for _, amount in in_window(counter[2], self.entries[counter], self.present(counter)))

    def places_to_mask(self, event):
        self.read(event)
        wanted = [clause.what for _, clause, _ in self.clauses() if isinstance(clause, syntax.Redact)]
        places = defaultdict(list)
        for what in wanted:
            for pointer, text in strings_in({key: event.get(key) for key in ("arguments", "content", "result")}):
                if isinstance(what, syntax.Pattern):
                    if re.search(what.source, text) and pointer.startswith("/arguments") == ("tool" in event):
                        places[pointer].append(what.source)
                elif pointer == f"/{what.owner.text.replace('args', 'arguments')}/{what.name.text}":
                    places[pointer].append(r"\A.*\Z")
        return dict(places)

    def places_in_answered_call(self, event):
        if event["kind"] != "context" or "arguments" not in event:
            return {}
        call = {key: value for key, value in event.items() if key not in ("source", "content", "result")}
        return self.places_to_mask(call | {"kind": "tool_call", "tool": event["source"]})

    def memory(self, name):
        return self.memories[name if name in self.lasting else (self.event["run_id"], name)]

    def plan_write(self, clause, when):
        """The clause, whether it surely applies, and pairs of a key and a value. Whatever is masked is unknown."""
        pairs = self.pairs_of(clause)
        with self.reading(self.masked):
            shown = self.pairs_of(clause)
        if isinstance(clause, syntax.Mark):
            return clause, when is True, [pair if pair in shown else (DOUBT, True) for pair in pairs]
        pair = (
            part if part == other and not doubt_in(part) else DOUBT for part, other in zip(*pairs, *shown, strict=True)
        )
        return clause, when is True, [tuple(pair)]

    def pairs_of(self, clause):
        if isinstance(clause, syntax.Remember):
            return [(as_key(self.value(clause.key, {})), self.value(clause.value, {}))]
        value = PLAIN if clause.value is None else self.value(clause.value, {})
        return [(as_key(item), True) for item in (value if isinstance(value, list) else [value])]

    def write(self, writes):
        """Unmarks come first. Of several lifetimes that one event surely gives a key, the longest stands."""
        outcomes = defaultdict(list)
        for clause, sure, pairs in writes:
            memory = self.memory(clause.name.text)
            expiry = self.event["time"] + clause.lifetime.seconds if clause.lifetime else math.inf
            for key, value in pairs:
                if not getattr(clause, "unmark", False):
                    outcomes[memory, key].append((sure, expiry, value))
                elif key is PLAIN and sure:
                    memory.clear()
                else:
                    memory.write(DOUBT if key is PLAIN else key, {GONE}, sure)
        for (memory, key), each in sorted(outcomes.items(), key=lambda item: bool(doubt_in(item[0][1]))):
            longest = max([expiry for sure, expiry, _ in each if sure and not doubt_in(key)], default=0)
            possible = {(max(expiry, longest), value) for _, expiry, value in each}
            memory.write(key, possible, bool(longest))

    def note_sightings(self, event):
        sightings = self.sightings[event["run_id"]]
        if event.get("arguments"):
            sent = self.masked["arguments"]
            sightings.append(("sent", sent_texts(sent), sent == event["arguments"]))
        if event["kind"] in ("input", "context") and not event.get("failed"):
            is_read = self.names["result"] is not DOUBT
            texts = leaves([self.masked.get("content"), self.masked.get("result")]) if is_read else []
            sightings.append((event.get("source", "input"), texts, is_read))

    def came_from(self, value, origin):
        listed = self.origins.get(origin)
        sources = ["input"] if listed is None else [getattr(each, "tools", each).name for each in listed]
        return doubt_in(value) or came_from(self.sightings[self.event["run_id"]], value, sources)

    def condition(self, condition):
        truth = True if condition is None else self.value(condition.expr, {})
        return negate(truth) if condition and condition.unless else truth

    def value(self, expr, bound):
        found = self.place(expr, bound)
        return DOUBT if found is None else found

    def place(self, expr, bound):
        """`None` is absent."""
        match expr:
            case syntax.Name(text="risk"):
                level = self.event.get("scores", {}).get("risk")
                return level if level in ("low", "high") else Unknown(["risk"])
            case syntax.Name(text=name):
                return (self.names | bound)[name]
            case syntax.String() | syntax.Boolean():
                return expr.value
            case syntax.Number():
                return Fraction(expr.value)
            case syntax.Pattern():
                return re.compile(expr.source)
            case syntax.List():
                return [self.value(item, bound) for item in expr.items]
            case syntax.Field():
                return member(self.place(expr.owner, bound), expr.name.text)
            case syntax.Tuple():
                return tuple(self.value(item, bound) for item in expr.items)
            case syntax.Index(owner=syntax.Name(text="total" | "level" as name)):
                key = as_key(self.value(expr.key, bound))
                return doubt_in(key) or self.memory(name).read(key, self.event["time"])
            case syntax.Index():
                return member(self.place(expr.owner, bound), self.value(expr.key, bound))
            case syntax.Comprehension():
                return self.comprehension(expr, bound)
            case syntax.Unary(operator="not"):
                return negate(self.value(expr.operand, bound))
            case syntax.Unary():
                return binary("-", Fraction(0), self.value(expr.operand, bound))
            case syntax.Chain(operator="??"):
                return next((found for each in expr.operands if (found := self.place(each, bound)) is not None), None)
            case syntax.Chain():
                return (some if expr.operator == "or" else every)(self.value(each, bound) for each in expr.operands)
            case syntax.Binary(operator="from"):
                truth = self.came_from(self.value(expr.left, bound), expr.right.text)
                return negate(truth) if expr.negated else truth
            case syntax.Binary():
                result = binary(expr.operator, self.value(expr.left, bound), self.value(expr.right, bound))
                if expr.left == syntax.Name(expr.span, "risk") and expr.operator == "<":
                    result = binary("!=", self.value(expr.left, bound), "high")
                return negate(result) if expr.negated else result
        return self.call(expr.function.text, expr.arguments, bound)

    def comprehension(self, expr, bound):
        (loop,) = expr.loops
        source = self.value(loop.source, bound)
        if doubt_in(source):
            return source
        scopes = [bound | {loop.variable.text: item} for item in source]
        kept = [True if loop.condition is None else self.value(loop.condition, scope) for scope in scopes]
        return doubt_in(*kept) or [self.value(expr.element, s) for s, keep in zip(scopes, kept, strict=True) if keep]

    def call(self, name, arguments, bound):
        if name == "has":
            found = self.place(arguments[0], bound)
            return doubt_in(found) or found is not None
        if name == "marked":
            memory, now = self.memory(arguments[0].text), self.event["time"]
            anything = some(False if each is None else each for each in memory.read_all(now))
            if len(arguments) == 1:
                return anything
            value = as_key(self.value(arguments[1], bound))
            return anything is not False and (doubt_in(value) or memory.read(value, now) or False)
        if name == "local":
            return local(self.event["time"], arguments[1].value)
        value = self.value(arguments[0], bound)
        if name in self.lets:
            return self.value(self.lets[name].value, {self.lets[name].parameters[0].text: value})
        return doubt_in(value) or FUNCTIONS[name](value)


def strings_in(value, pointer=""):
    if isinstance(value, str):
        yield pointer, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(item, f"{pointer}/{key}")


def masked(value, places, pointer=""):
    """`places` are pairs of a JSON Pointer and the patterns to mask there."""
    if isinstance(value, dict):
        return {key: masked(item, places, f"{pointer}/{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, places, f"{pointer}/{at}") for at, item in enumerate(value)]
    patterns = sorted(pattern for place, patterns in places if place == pointer for pattern in patterns)
    return re.sub("|".join(patterns), "[masked]", value) if patterns else value
