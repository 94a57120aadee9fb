"""`origin` statements and `from` tests. Each `from` node carries its origin's sources, spelt out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from remit_compiler import types
from remit_compiler.catalogue import Catalogue
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.definitions import Definitions
from remit_compiler.nodes import Nodes
from remit_compiler.problems import Problems, quoted
from remit_compiler.types import Type
from remit_engine.functions import kinds
from remit_engine.origins.mentions import KINDS
from remit_engine.origins.sources import Narrowing, OriginUse, ResultSource
from remit_engine.plan.model import Target
from remit_engine.plan.selection import fits
from remit_lang import syntax
from remit_lang.diagnostics.model import did_you_mean

_MAX_DEPTH = 64
NARROWINGS = [each.value for each in Narrowing if each]
_AS_KINDS = {
    kinds.ANY: (kinds.STRING, kinds.NUMBER),
    **dict.fromkeys(kinds.DECAYS, (kinds.STRING,)),
    **{k: (k,) for k in KINDS},
}

_Sources = frozenset[ResultSource | None]  # `None` stands for `input`.


class Origins:
    def __init__(
        self,
        definitions: Definitions,
        catalogue: Catalogue,
        targets_of: Callable[[syntax.Tools | syntax.Effect], Iterable[Target]],
        problems: Problems,
    ) -> None:
        self._definitions, self._catalogue, self._problems = definitions, catalogue, problems
        self._targets_of = targets_of
        self._written: defaultdict[str, list[syntax.Source]] = defaultdict(list)
        self._sources: dict[str, _Sources] = {"input": frozenset([None])}
        self._kinds: defaultdict[str, set[str]] = defaultdict(set)
        for origin in (*definitions.origins.values(), *definitions.origin_additions):
            if origin.name.text == "input":
                problems.report("E204", origin.name.span, "`input` is already built in", "choose another name")
            elif self._exists(origin.name):
                self._written[origin.name.text] += origin.sources
        for name in list(self._written):
            self._resolve(name, ())

    def _exists(self, name: syntax.Name) -> bool:
        known = ["input", *self._definitions.origins]
        if name.text not in known and not self._definitions.may_define(name.text):
            fix = did_you_mean(name.text, known) or f"declare it, as `origin {name.text} = input, result of TOOL`"
            self._problems.report("E220", name.span, f"there is no origin `{name.text}`", fix)
        return name.text in known

    def _resolve(self, name: str, within: tuple[str, ...]) -> _Sources:
        if name not in self._sources:
            each = (self._source(source, (*within, name)) for source in self._written[name])
            self._sources[name] = frozenset().union(*each)
        return self._sources[name]

    def _source(self, source: syntax.Source, within: tuple[str, ...]) -> _Sources:
        if isinstance(source, syntax.Kind):
            return self._sources["input"]
        if isinstance(source, syntax.ResultSource):
            return self._result_source(source)
        if source.text in within or len(within) > _MAX_DEPTH:
            how = "holds itself" if source.text in within else f"lies more than {_MAX_DEPTH} origins deep"
            self._problems.report("E211", source.span, f"the origin `{source.text}` {how}", "list its sources instead")
        elif self._exists(source):
            self._definitions.used.add(f"origin {source.text}")
            return self._resolve(source.text, within)
        return frozenset()

    def _result_source(self, source: syntax.ResultSource) -> _Sources:
        narrowing = source.part.text if source.part else ""
        if source.part and narrowing not in NARROWINGS:
            fix = did_you_mean(narrowing, NARROWINGS) or f"the parts are {quoted(NARROWINGS)}"
            self._problems.report("E220", source.part.span, f"`{narrowing}` is no part of a result", fix)
        targets = list(self._targets_of(source.tools))
        if source.fields and targets:
            self._check_fields(source, targets)
        path = tuple(map(syntax.key_of, source.fields))
        return frozenset(ResultSource(target.by, target.value, path, narrowing) for target in targets)

    def _check_fields(self, source: syntax.ResultSource, targets: list[Target]) -> None:
        """Some selected tool's result must be able to have each field."""
        owners = [
            tool.result.type if tool.result else types.ANY
            for name, tool in self._catalogue.tools.items()
            if any(fits(target, "tool_call", name, tool.effects) for target in targets)
        ]
        for field in source.fields:
            name, owners = syntax.key_of(field), [types.innermost(owner) for owner in owners]
            found = [each for owner in owners if (each := _field(owner, name, isinstance(field, syntax.String)))]
            if not found:
                declared = sorted({key for owner in owners for key in owner.fields or ()})
                fix = did_you_mean(name, declared) or (f"it has {quoted(declared)}" if declared else None)
                self._problems.report("E302", field.span, f"this result has no field `{name}`", fix)
                return
            owners = found

    def test(self, builder: Builder, written: Written, value: Term, origin: Written) -> Term:
        name = origin.expr
        if not isinstance(name, syntax.Name):
            fix = "declare `origin NAME = …`, and write `from NAME`"
            return builder.refuse("E220", origin, "`from` takes `input` or the name of an origin", fix)
        if not self._exists(name) or value.is_broken:
            return builder.broken(written)
        self._definitions.used.add(f"origin {name.text}")
        if value.kind not in _AS_KINDS:
            is_list = value.kind == kinds.LIST
            each = f"test each item, as `all(x from {name.text} for x in {value})`" if is_list else None
            wanted = types.either(KINDS)
            return builder.refuse("E301", value.written, f"`from` needs {wanted}, but {value.in_words}", each)
        self._kinds[name.text].update(_AS_KINDS[value.kind])
        sources = self._sources.get(name.text, frozenset())
        use = OriginUse(name.text, None in sources, sorted(filter(None, sources)), ())
        return builder.make(written, types.BOOL, "from", value, value=use)

    def fill_in_kinds(self, nodes: Nodes) -> None:
        """They are known only once every rule is checked for every tool."""
        for position, node in enumerate(nodes.table):
            if node.op == "from":
                name, has_input, results, _ = node.value
                sources = [[by, tools, list(path), narrowing] for by, tools, path, narrowing in results]
                nodes.table[position] = node._replace(value=[name, has_input, sources, sorted(self._kinds[name])])


def _field(owner: Type, name: str, in_brackets: bool) -> Type | None:
    if owner.kind not in (kinds.MAP, kinds.ANY):
        return None
    if owner.fields and name in owner.fields:
        return owner.fields[name]
    return (owner.element or types.ANY) if owner.fields is None or (in_brackets and not owner.closed) else None
