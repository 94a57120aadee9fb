"""Merges what several files declare into one catalogue, whatever the order of their imports.

For each key of a tool, a catalogue's exact name beats a catalogue's glob, which beats a tool list. Two values of the
same rank are an error, even where a higher rank hides them, except that globs may overlap if they agree.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import methodcaller

from remit_compiler.catalogue.files import read_file
from remit_compiler.catalogue.model import Catalogue, CatalogueSource, ListedTool, Shape, ToolEntry
from remit_compiler.catalogue.shapes import NO_CALL_FITS, Shapes
from remit_compiler.documents import Located
from remit_engine.plan.selection import glob_fits
from remit_lang.diagnostics.model import Diagnostic

_UNSTATED_EFFECTS = ("write", "send", "destructive")
_NO_ARGUMENTS = {"type": "object", "additionalProperties": False}


def build_catalogue(imports: Sequence[CatalogueSource], problems: list[Diagnostic]) -> Catalogue:
    found: list[Diagnostic] = []
    texts = {source.file: source.text for source in imports}
    files = {file: read_file(file, texts[file], found) for file in sorted(texts)}
    catalogue = Catalogue(complete=all(contents.complete for contents in files.values()))
    shapes = Shapes(found, catalogue.warnings, sum(map(len, texts.values())))

    catalogue.declared = settings = _join([contents.settings for contents in files.values()], found)
    for (section, *key), part in sorted(settings.items()):
        if key:
            getattr(catalogue, section)[key[0]] = part.value
        else:
            setattr(catalogue, section, shapes.compile(part, section, handwritten=True))

    named: defaultdict[str, list[ToolEntry]] = defaultdict(list)
    globs: list[tuple[str, ToolEntry]] = []
    prefixes: dict[str, str] = {}
    for prefix, file in sorted({(f"{source.prefix}." if source.prefix else "", source.file) for source in imports}):
        for entry in files[file].entries:
            if not entry.from_list and "*" in entry.name.value:
                globs.append((prefix + entry.name.value, entry))
            else:
                named[prefix + entry.name.value].append(entry)
                prefixes[prefix + entry.name.value] = prefix  # Of several, the last is kept, which is not empty.
    names = sorted(named)
    fitting = _match_globs(globs, names, found if catalogue.complete else [])
    for name in names:
        catalogue.tools[name] = _merge_tool(name, prefixes[name], named[name], fitting[name], shapes, found)
    catalogue.effect_globs = [(glob, entry.keys["effect"].value) for glob, entry in globs if "effect" in entry.keys]

    problems.extend(dict.fromkeys(found))
    return catalogue


def _match_globs(
    globs: list[tuple[str, ToolEntry]], names: list[str], problems: list[Diagnostic]
) -> defaultdict[str, list[ToolEntry]]:
    """The globs that fit each of the names, which are sorted."""
    fitting: defaultdict[str, list[ToolEntry]] = defaultdict(list)
    for glob, entry in globs:
        start = glob.partition("*")[0]
        near = takewhile(methodcaller("startswith", start), names[bisect_left(names, start) :])
        fits = [name for name in near if glob_fits(glob, name)]
        for name in fits:
            fitting[name].append(entry)
        if not fits:
            fix = "a glob adds no tool; it goes by full names, after the prefix of its own import"
            problems.append(entry.name.problem("E114", f"no listed tool fits `{glob}`", fix))
    return fitting


def _twice(what: str, first: Located, second: Located, fix: str) -> Diagnostic:
    return second.problem("E113", f"{what} is already given at {first.span.file}:{first.span.line}", fix)


def _join(files: list[dict[tuple[str, ...], Located]], problems: list[Diagnostic]) -> dict[tuple[str, ...], Located]:
    joined: dict[tuple[str, ...], Located] = {}
    for settings in files:
        for key, part in settings.items():
            if (first := joined.setdefault(key, part)) is not part:
                problems.append(_twice(f"`{'.'.join(key)}`", first, part, "keep it in one file"))
    return joined


def _merge_tool(
    name: str, prefix: str, entries: list[ToolEntry], globs: list[ToolEntry], shapes: Shapes, problems: list[Diagnostic]
) -> ListedTool:
    listed = [entry for entry in entries if entry.from_list]
    for entry in listed[1:]:
        problems.append(_twice(f"the tool `{name}`", listed[0].name, entry.name, "import one list `as` another name"))
    exact: dict[str, Located] = {}
    for entry in entries:
        for key, part in () if entry.from_list else entry.keys.items():
            if (first := exact.setdefault(key, part)) is not part:
                problems.append(_twice(f"`{key}` of `{name}`", first, part, "keep it in one file"))
    by_glob: dict[str, Located] = {}
    for entry in globs:
        for key, part in entry.keys.items():
            if key not in exact and (first := by_glob.setdefault(key, part)).value != part.value:
                fix = f"settle it under the exact name `{name}`, or narrow one of the globs"
                problems.append(_twice(f"another `{key}` of `{name}`", first, part, fix))

    keys = {**(listed[0].keys if listed else {}), **by_glob, **exact}
    place = entries[0].name
    keys.setdefault("arguments", place.with_value(_NO_ARGUMENTS))

    def shape(role: str) -> Shape | None:
        if role in exact:
            return shapes.compile(keys[role], role, handwritten=True)
        return shapes.compile_listed(keys[role], role, name) if role in keys else None

    of_effect = "effect" if "effect" in exact or "effect" in by_glob else "annotations"
    return ListedTool(
        effects=keys["effect"].value if "effect" in keys else _UNSTATED_EFFECTS,
        permissions=keys["permissions"].value if "permissions" in keys else (name,),
        description=keys["description"].value or "" if "description" in keys else "",
        arguments=shape("arguments") or NO_CALL_FITS,
        result=shape("result"),
        fingerprint=keys["fingerprint"].value if "fingerprint" in keys else None,
        saved_in=keys["fingerprint"].span.file if "fingerprint" in keys else None,
        span=place.span,
        prefix=prefix,
        declared=keys,
        states_effects="effect" in keys,
        written={key: keys[key].value for key in ("arguments", of_effect) if key in keys},
    )
