"""A slow, obvious interpreter of the syntax tree, written from the language reference. It shares only the parser.

It knows the part of the language that `generate.py` writes. Numbers are fractions, and counters keep every entry.
"""

import operator
import posixpath
import re
from collections import defaultdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from fractions import Fraction

from jsonschema import Draft202012Validator

from remit_lang import syntax
from remit_lang.parsing.parser import parse

ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Unknown(frozenset):
    """Holds the names of missing scores, and `None` for any other cause."""


DOUBT = Unknown([None])


class Path(str):
    pass


def doubt_in(*values):
    unknowns = [value for value in values if isinstance(value, Unknown)]
    return Unknown(frozenset().union(*unknowns)) if unknowns else None


def some(truths):
    truths = [truth if isinstance(truth, bool | Unknown) else DOUBT for truth in truths]
    return True if any(truth is True for truth in truths) else doubt_in(*truths) or False


def negate(truth):
    return not truth if isinstance(truth, bool) else doubt_in(truth) or DOUBT


def every(truths):
    return negate(some(map(negate, truths)))


def equal(left, right):
    return doubt_in(left, right) or (left == right if type(left) is type(right) else DOUBT)


def exact(value):
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(exact, value))
    return Fraction(str(value)) if type(value) in (int, float) else value


def lines(value):
    if isinstance(value, dict):
        return [line for key in sorted(value) for line in (key, *lines(value[key]))]
    if isinstance(value, list):
        return [line for item in value for line in lines(item)]
    if type(value) is Fraction:
        return [str(int(value) if value.denominator == 1 else float(value))]
    return [str(value)] if type(value) in (str, int, float) else []


def conform(value, schema, closed=False):
    """The value as rules see it, or unknown if it does not fit."""
    if not Draft202012Validator({**schema, "additionalProperties": not closed}).is_valid(value):
        return DOUBT
    defaults = {key: own["default"] for key, own in schema.get("properties", {}).items() if "default" in own}
    return exact(defaults | value)


class Maybe:
    """What is known of each key, and of all the keys that are not listed."""

    def __init__(self, others):
        self.listed, self.others = {}, others

    def __getitem__(self, key):
        return self.listed.get(key, self.others)

    def put(self, key, value, sure):
        self.listed[key] = value if sure or self[key] == value else DOUBT

    def put_somewhere(self, value):
        for key in self.listed:
            self.put(key, value, sure=False)
        self.others = value if self.others == value else DOUBT


class Oracle:
    def __init__(self, text, catalogue):
        module, errors = parse(text, "policy.remit")
        assert not errors
        self.catalogue = catalogue
        self.of = defaultdict(list)
        for statement in module.statements:
            self.of[type(statement)].append(statement)
        self.lets = {let.name.text: let for let in self.of[syntax.Let]}
        self.plain_marks = defaultdict(bool)
        self.marks = defaultdict(lambda: Maybe(False))
        self.remembered = defaultdict(lambda: Maybe(None))
        self.entries = defaultdict(list)

    def decide(self, event):
        """The verdict, the findings as (rule, action), and the scores that are needed."""
        self.event, is_call = event, event["kind"] == "tool_call"
        fault, findings = self.admit(event)
        needs, charges, writes = set(), {}, []
        for rule in filter(self.selects, self.of[syntax.Rule]):
            guard = True if rule.condition is None else self.value(rule.condition, {})
            refused = set()
            for clause in rule.clauses:
                when = every([guard, self.condition(getattr(clause, "condition", None))])
                if when is False:
                    continue
                if isinstance(clause, syntax.Objection):
                    in_doubt = isinstance(when, Unknown)
                    softened = in_doubt and clause.action == "deny" and (clause.if_unknown_ask or None not in when)
                    findings.append((rule.name.text, "ask" if softened else clause.action))
                    needs |= when - {None} if in_doubt else set()
                elif not isinstance(clause, syntax.Limit):
                    writes.append(self.plan_write(clause, when))
                elif is_call or clause.measure != "calls":
                    findings += self.limit(rule.name.text, clause, charges, refused)
            charges = {counter: charge for counter, charge in charges.items() if counter not in refused}
        findings = [fault] if fault else findings
        verdict = next((action for action in ("deny", "ask") if action in {a for _, a in findings}), "allow")
        happens = verdict == "allow" or not is_call
        for counter, charge in charges.items():
            if happens or counter[1] == "events":
                self.entries[counter].append(charge)
        if happens:
            self.write(writes)
        return verdict, sorted(findings), [] if verdict == "deny" else sorted(needs)

    def admit(self, event):
        self.name = event.get("tool", event.get("source"))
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
        if event["kind"] != "tool_call":
            return ("remit.result", "deny") if self.names["result"] is DOUBT else None, []
        if tool is None:
            return (None, [("remit.tool", "ask")]) if self.of[syntax.DefaultAsk] else (("remit.tool", "deny"), [])
        grants = [grant for grant in self.of[syntax.Grant] if self.name in [each.name for each in grant.permissions]]
        if not any(grant.condition is None or self.value(grant.condition, {}) is True for grant in grants):
            return ("remit.permission", "deny"), []
        return ("remit.arguments", "deny") if self.names["args"] is DOUBT else None, []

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

    def limit(self, rule, limit, charges, refused):
        action = limit.otherwise or "deny"
        bound, keys = self.value(limit.bound, {}), tuple(self.value(key, {}) for key in limit.keys)
        amount = Fraction(1) if isinstance(limit.measure, str) else self.value(limit.measure, {})
        if doubt_in(*keys) or type(bound) is not Fraction or type(amount) is not Fraction or amount < 0:
            return [(rule, "warn" if action == "warn" else "deny")]
        run = self.event["run_id"] if limit.window.kind == "run" else None
        counter = (rule, limit.measure, limit.window, limit.keys, keys, run)
        entries = self.entries[counter]
        now = max([self.event["time"], *(time for time, _ in entries)])
        charges[counter] = (now, amount)
        if sum(spent for _, spent in in_window(limit.window, entries, now)) + amount <= bound:
            return []
        if action == "deny" and limit.measure == "events":
            refused.add(counter)
        return [(rule, action)]

    def plan_write(self, clause, when):
        parts = (clause.key, clause.value) if isinstance(clause, syntax.Remember) else (clause.value,)
        return clause, when is True, *(None if part is None else self.value(part, {}) for part in parts)

    def write(self, writes):
        marks = [each for each in writes if isinstance(each[0], syntax.Mark)]
        for clause, sure, value in sorted(marks, key=lambda each: not each[0].unmark):
            name, held = (self.event["run_id"], clause.name.text), not clause.unmark
            if value is None:
                self.plain_marks[name] = held if sure or self.plain_marks[name] is held else DOUBT
                if clause.unmark and sure:
                    self.marks.pop(name, None)
                elif clause.unmark:
                    self.marks[name].put_somewhere(False)
            for item in [] if value is None else value if isinstance(value, list) else [value]:
                self.marks[name].put_somewhere(held) if doubt_in(item) else self.marks[name].put(item, held, sure)
        notes = [each[1:] for each in writes if isinstance(each[0], syntax.Remember)]
        table = self.remembered[self.event["run_id"]]
        for key in {key for _, key, _ in notes}:
            values = {(doubt_in(value) and DOUBT) or value for _, other, value in notes if other == key}
            sure = any(sure for sure, other, _ in notes if other == key)
            table.put(key, values.pop() if len(values) == 1 else DOUBT, sure)
        if doubt_in(*(key for _, key, _ in notes)):
            table.put_somewhere(DOUBT)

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
            case syntax.Index(owner=syntax.Name(text="total")):
                key = self.value(expr.key, bound)
                return doubt_in(key) or self.remembered[self.event["run_id"]][key]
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
            mark = (self.event["run_id"], arguments[0].text)
            values = self.marks[mark]
            anything = some([values.others, *values.listed.values()])
            if len(arguments) == 1:
                return some([self.plain_marks[mark], anything])
            value = self.value(arguments[1], bound)
            return anything is not False and (doubt_in(value) or values[value])
        (value,) = (self.value(argument, bound) for argument in arguments)
        if name in self.lets:
            return self.value(self.lets[name].value, {self.lets[name].parameters[0].text: value})
        return doubt_in(value) or FUNCTIONS[name](value)


FUNCTIONS = {
    "any": some,
    "all": every,
    "len": lambda value: Fraction(len(value)),
    "lower": str.lower,
    "sum": lambda items: doubt_in(*items) or sum(items, Fraction(0)),
    "number": lambda text: Fraction(text) if text.isdigit() else DOUBT,
    "path": lambda text: Path(posixpath.normpath(text)) if text.startswith("/") else DOUBT,
}


def member(owner, key):
    if owner is None:
        return None
    if isinstance(owner, dict) and isinstance(key, str):
        return owner.get(key)
    if isinstance(owner, list) and isinstance(key, Fraction):
        return owner[int(key)] if key < len(owner) else None
    return doubt_in(owner, key) or DOUBT


def binary(name, left, right):
    if name in ("==", "!="):
        return equal(left, right) if name == "==" else negate(equal(left, right))
    if name in ORDER or name in ARITHMETIC:
        fits = type(left) is type(right) and type(left) in ((Fraction, str, list) if name == "+" else (Fraction,))
        return doubt_in(left, right) or ((ORDER | ARITHMETIC)[name](left, right) if fits else DOUBT)
    if name == "in":
        return doubt_in(left, right) if doubt_in(right) else some(equal(left, item) for item in right)
    return some(doubt_in(left) or test(name, left, item) for item in (right if isinstance(right, list) else [right]))


def test(name, text, item):
    if name == "contains":
        return (
            bool(item.search(text)) if isinstance(item, re.Pattern) else item.lower() in " ".join(text.lower().split())
        )
    if name.endswith("under"):
        return text.startswith(f"{item}/") or (text == item and name == "under")
    return text.startswith(item) if name == "starts with" else text.endswith(item)


def in_window(window, entries, now):
    if window.kind == "run":
        return entries
    if window.kind == "sliding":
        return [entry for entry in entries if now - entry[0] < window.length.seconds]
    if window.kind == "fixed":
        opened, current = None, []
        for entry in [*entries, (now, 0)]:
            if opened is None or entry[0] - opened >= window.length.seconds:
                opened, current = entry[0], []
            current.append(entry)
        return current
    period = lambda time: datetime.fromtimestamp(time, UTC).timetuple()[: 3 if window.kind == "day" else 2]  # noqa: E731
    return [entry for entry in entries if period(entry[0]) == period(now)]
