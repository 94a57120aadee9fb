"""Type rules for comparisons and tests. A string compared with a path, a URL or the like is converted first."""

from __future__ import annotations

from typing import Any

from remit_compiler import types
from remit_compiler.checking import tuples
from remit_compiler.checking.functions import call
from remit_compiler.checking.literals import check_literals
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.checking.tuples import item_types
from remit_compiler.problems import listed
from remit_compiler.types import BOOL, NUMBER, Type, a_kind, element_of, fits, fits_anything
from remit_engine.canonical import compact
from remit_engine.functions import kinds
from remit_engine.functions.dispatch import Overloads, read_item
from remit_engine.functions.equality import equal, identify
from remit_engine.functions.kinds import KIND_OF, READERS
from remit_engine.functions.registry import TESTS
from remit_engine.numbers import ORDER
from remit_engine.plan.describe import shorten
from remit_engine.unknown import Unknown
from remit_lang.diagnostics.model import did_you_mean

_INCOMPARABLE = {kinds.PATTERN: "use `matches` or `contains`", kinds.COMMAND: "use `runs`, or compare its `.program`"}
_ON_LISTS = "test each item, as in `any(x {} … for x in {})`"


def compare(builder: Builder, written: Written, operator: str, left: Term, right: Term) -> Term:
    if left.is_broken or right.is_broken:
        return builder.broken(written)._replace(type=BOOL)
    before = builder.refusals
    if item_types(left.type) and operator in ("==", "!=", "in"):
        _check_items(builder, written, operator, left, right)
        if builder.refusals > before and builder.problems:
            return builder.broken(written)._replace(type=BOOL)
    term = _compare(builder, written, operator, left, right)
    if builder.refusals == before and operator not in ORDER:
        check_literals(builder, operator, left, right)
    return term


def _check_items(builder: Builder, written: Written, operator: str, left: Term, right: Term) -> None:
    """Refuses whatever would be refused if each item of the tuple were compared alone."""
    is_list = operator == "in"
    if is_list and right.kind != kinds.LIST:
        return
    if left.kind == (element_of(right.type) if is_list else right.type).kind:
        others = tuples.columns_of(builder, right) if is_list else tuples.items_of(builder, right)
        for item, other in zip(tuples.items_of(builder, left), others, strict=True):
            compare(builder, written, operator, item, other)


def _compare(builder: Builder, written: Written, operator: str, left: Term, right: Term) -> Term:
    if operator in TESTS:
        return _test(builder, written, operator, left, right)
    if operator == "in":
        return _membership(builder, written, left, right)
    left, right = read_like(builder, left, right.type), read_like(builder, right, left.type)
    if operator in ORDER:
        return _order(builder, written, operator, left, right)
    if not comparable(left.type, right.type):
        return _mismatch(builder, written, left, right)
    _check_enum(builder, left.type, left, right)
    _check_enum(builder, right.type, right, left)
    return builder.make(written, BOOL, operator, left, right)


def comparable(left: Type, right: Type) -> bool:
    if fits_anything(left) or fits_anything(right):
        return True
    if left.kind in _INCOMPARABLE or right.kind in _INCOMPARABLE:
        return False
    if left.kind == right.kind == kinds.LIST:
        return comparable(element_of(left), element_of(right))
    if left.kind == right.kind and item_types(left):
        return all(map(comparable, item_types(left), item_types(right)))
    return fits(left, right.kind) if right.kind != kinds.ANY else fits(right, left.kind)


def read_like(builder: Builder, term: Term, other: Type) -> Term:
    """The term, read as what it is compared with if that is a path or the like, or a list of them."""
    is_list = other.kind == kinds.LIST
    kind = (element_of(other) if is_list else other).kind
    own = element_of(term.type) if is_list else term.type
    wanted = item_types(element_of(other) if is_list else other)
    if wanted and own.kind == kind:
        return tuples.convert_items(builder, term, lambda at, item: read_like(builder, item, wanted[at]))
    is_text = own.kind in (kinds.STRING, kinds.ANY) and not fits_anything(own)
    if kind not in READERS or not is_text or (is_list and term.kind not in (kinds.LIST, kinds.MAP, kinds.ANY)):
        return term
    reader = Overloads(READERS[kind])
    for literal, place in builder.unchecked(term, ("read", kind, is_list)):
        for value in literal if is_list and type(literal) is dict else [literal]:
            if isinstance(doubt := identify(reader[type(value),](value)), Unknown):
                _refuse_literal(builder, place, value, f"be read as {a_kind(kind)}", doubt)
    if not is_list:
        return builder.make(term.written, Type(kind), READERS[kind], term)
    variable = [builder.loop_depth, "item"]
    item = builder.make(term.written, own, "variable", value=variable)
    element = builder.make(term.written, Type(kind), READERS[kind], item)
    return builder.make(term.written, types.list_of(element.type), "for", term, element, value=variable)


def _refuse_literal(builder: Builder, place: Written, value: Any, use: str, why: Unknown, fix: str = "") -> None:
    if KIND_OF.get(type(value)) == kinds.PATTERN:
        builder.refuse_pattern(place, why)
    else:
        cause, _, own_fix = min(why.causes).why.partition("; ")
        builder.refuse("E306", place, f"{_spelt(value, place)} cannot {use}: {cause}", own_fix or fix or None)


def _spelt(value: Any, place: Written) -> str:
    return f"`{shorten(compact(value), 60) if type(value) in (str, int, float, bool) else place}`"


def _mismatch(builder: Builder, written: Written, left: Term, right: Term) -> Term:
    fix = _INCOMPARABLE.get(left.kind) or _INCOMPARABLE.get(right.kind)
    if {left.kind, right.kind} == {kinds.NUMBER, kinds.STRING}:
        text = left if left.kind == kinds.STRING else right
        literal = builder.constant(text)
        is_digits = literal is not None and not isinstance(Overloads("number")[str,](literal), Unknown)
        fix = f"read it with `number({text})`" if literal is None else "write it without quotes" if is_digits else None
    elif right.kind == kinds.LIST and left.kind != kinds.LIST:
        fix = "to look among the items of a list, use `in`"
    elif left.kind == kinds.LIST and right.kind != kinds.LIST:
        fix = f"to look among its items, write `{right} in {left}`"
    return builder.refuse("E301", written, f"these cannot be compared: {left.in_words}, but {right.in_words}", fix)


def _check_enum(builder: Builder, type_: Type, field: Term, other: Term) -> None:
    if type_.enum is None or any(type(value) in (list, dict) for value in type_.enum):
        return
    strings = {value for value in type_.enum if type(value) is str}
    for value, place in builder.literals(other):
        held = value in strings if type(value) is str else any(equal(value, each) is True for each in type_.enum)
        if not held:
            is_near = type(value) is str and did_you_mean(value, strings)  # Their quotes make any two look alike.
            near = did_you_mean(compact(value), map(compact, strings)) if is_near else None
            fix = near or f"it holds {listed([f'`{compact(each)}`' for each in type_.enum] or ['nothing'], 'or')}"
            if type_.enum[9:] and type_.enum == tuple(range(len(type_.enum))):
                fix = f"it holds a whole number from 0 to {type_.enum[-1]}"
            builder.refuse("E304", place, f"`{field}` never holds {_spelt(value, place)}", fix)


def _order(builder: Builder, written: Written, operator: str, left: Term, right: Term) -> Term:
    scored = left if left.type.ordered else right
    if not scored.type.ordered:
        if {left.kind, right.kind} == {kinds.NUMBER, kinds.STRING}:
            return _mismatch(builder, written, left, right)
        return call(builder, written, operator, [left, right])
    other = right if scored is left else left
    if not fits(other.type, kinds.STRING) or (other.type.ordered and other.type.enum != scored.type.enum):
        message = f"`{other}` is not one of the levels of `{scored}`"
        return builder.refuse("E301", written, message, f"they are {listed(map(compact, scored.type.enum or ()))}")
    _check_enum(builder, scored.type, scored, other)
    levels = list(scored.type.enum or ())
    ranks = [builder.make(side.written, NUMBER, "rank", side, value=levels) for side in (left, right)]
    return builder.make(written, BOOL, operator, *ranks)


def _membership(builder: Builder, written: Written, left: Term, right: Term) -> Term:
    if not (fits(right.type, kinds.LIST) or right.kind == kinds.MAP):
        other = "to search a string, use `contains`" if fits(right.type, kinds.STRING) else "use `==`, or `under`"
        other = "a list goes in square brackets" if item_types(right.type) else other
        return builder.refuse("E301", right.written, f"`in` needs a list or a map, but {right.in_words}", other)
    left = read_like(builder, left, element_of(right.type))
    right = read_like(builder, right, types.list_of(left.type))
    if not comparable(left.type, element_of(right.type)):
        fix = _ON_LISTS.format("in", left) if left.kind == kinds.LIST else _INCOMPARABLE.get(left.kind)
        message = f"{left.in_words}, so it is never in `{right}`, which is {types.in_words(right.type)}"
        return builder.refuse("E301", written, message, fix)
    if right.kind == kinds.LIST:
        for value, place in builder.unchecked(right, ("in", left.kind, fits_anything(left.type))):
            if not item_types(left.type) and not comparable(left.type, Type(KIND_OF.get(type(value), kinds.ANY))):
                builder.refuse("E301", place, f"{left.in_words}, so it is never {_spelt(value, place)}")
        _check_enum(builder, left.type, left, right)
        _check_enum(builder, element_of(right.type), right, left)
    return builder.make(written, BOOL, "in", left, right)


def _test(builder: Builder, written: Written, operator: str, left: Term, right: Term) -> Term:
    tests = TESTS[operator]
    item = element_of(right.type) if right.kind == kinds.LIST else right.type
    if item.kind in tests and item.kind not in kinds.DECAYS:
        left = read_like(builder, left, item)
    test = tests.get(left.kind) or next((each for each in tests.values() if fits(left.type, each.left)), None)
    if test is None:
        wanted = types.either(kind for kind in tests if kind not in kinds.DECAYS)
        message = f"`{operator}` tests {wanted}, but {left.in_words}"
        return builder.refuse("E301", left.written, message, _suggestion(operator, left))
    if not any(fits(item, kind) for kind in test.right) and not (item.kind == kinds.ANY and right.kind == kinds.LIST):
        wanted = types.either(test.right)
        fix = "a pattern is written as `/…/`, and a glob is tested with `like`" if operator == "matches" else None
        fix = "a pattern is tested with `matches` or `contains`" if item.kind == kinds.PATTERN else fix
        fix = "a list goes in square brackets" if item_types(right.type) else fix
        return builder.refuse("E301", right.written, f"`{operator}` needs {wanted} here, but {right.in_words}", fix)
    if not fits_anything(left.type):
        for value, place in builder.unchecked(right, (operator, test.left)):
            if isinstance(doubt := read_item(test, value), Unknown):
                use = f"be the right side of `{operator}` for {a_kind(test.left)}"
                _refuse_literal(builder, place, value, use, doubt, _respelling(operator, left, value))
    return builder.make(written, BOOL, operator, left, right)


def _respelling(operator: str, left: Term, literal: Any) -> str:
    if type(literal) is not str or not literal:
        return ""
    if left.kind == kinds.URL and "://" not in literal:
        with_scheme = f"write `{compact(f'https://{literal}')}`"
        return with_scheme if "/" in literal else f"{with_scheme}, or test `{left}.host` to take in any subdomain"
    if left.kind == kinds.HOST and literal.startswith(("*.", ".")):
        return f"write `{compact(literal.lstrip('*.'))}`, since `under` takes in every subdomain"
    if left.kind == kinds.PATH and operator == "like" and not literal.startswith(("/", "**")):
        return f"to match in any folder, write `{compact(f'**/{literal}')}`"
    if left.kind == kinds.PATH and operator != "like":
        return f"write it from the root, or give it a base, as `path({compact(literal)}, BASE)`"
    return ""


def _suggestion(operator: str, left: Term) -> str | None:
    if left.kind in (kinds.LIST, kinds.MAP) and operator == "contains":
        return f"use `in` to look for an item, or `text({left})` to search all of its text"
    if left.kind == kinds.LIST:
        return _ON_LISTS.format(operator, left)
    if operator == "runs":
        return f"read the line first: `any(c runs … for c in shell({left}))`"
    if operator.endswith("under"):
        if left.kind == kinds.EMAIL:
            return f"test `{left}.domain`"
        return f"say what it is: `path({left})`, `url({left})` or `host({left})`"
    if left.kind in TESTS["under"]:
        return f"use `under`, which compares whole segments, or test its text, as `text({left})`"
    return None
