"""Finds the tables, the columns and the calls in a statement's tree.

A name counts as a column unless it is plainly something else. So does a word that sqlglot left out of the tree.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from sqlglot import exp

from remit_engine.functions.sql.names import Part, SqlName
from remit_engine.functions.sql.parsing import Parsed
from remit_engine.functions.sql.scanning import Unreadable
from remit_engine.functions.sql.vocabulary import HARMLESS, ROW_FUNCTIONS, ROW_IDS, SYNTAX, TSQL_STATEMENTS, TYPES
from remit_engine.unknown import Unknown

WHOLE_ROW = Unknown("it reads columns without naming them, as `*` does")
UNLISTED_CALL = Unknown("it calls a function that is not known to be harmless")

WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Merge)

_UNREADABLE = (exp.Command, exp.Describe, exp.Summarize, exp.Show, exp.Operator)
_NOT_COLUMNS = (
    exp.Table, exp.TableAlias, exp.DataType, exp.Placeholder, exp.Parameter, exp.SessionParameter, exp.Window,
    exp.Index, exp.IndexTableHint, exp.Constraint,
)  # fmt: skip
_SOURCES = (exp.Table, exp.Subquery, exp.Lateral, exp.Unnest, exp.Values, exp.TableFromRows)
_TYPED_LITERALS = TYPES | {"array", "boolean", "interval", "range", "struct", "unknown"}
_LOOK_LIKE_CALLS = {"all", "glob", "like", "offset", "regexp", "row", "some", "values"}
_MAX_DOTS = 16
_SCHEMA_TABLES = ("sqlite_master", "sqlite_schema")

_Visible: TypeAlias = tuple[tuple[dict[str, int], int], ...]
"""Each enclosing `WITH`: the place of each of its names, and how many of them can be seen."""


class Reading:
    def __init__(self, parsed: Parsed, tree: exp.Expr, harmless: Collection[str]) -> None:
        self.tables: set[tuple[Part, ...]] = set()
        self.columns: set[Part] = set()
        self.reads_whole_rows = self.calls_unlisted = self.locks = False
        self.writes: list[exp.Expr] = []
        self._parsed, self._dialect, self._harmless = parsed, parsed.dialect, harmless
        self._words_seen: Counter[str] = Counter()
        self._row_names: set[str] = set()
        self._whole_rows: set[str] = set()  # The names that, used as a value, stand for a table's row.
        self._bare_columns: set[str] = set()
        self._qualified_columns: set[tuple[str, str]] = set()
        self._function_rows: dict[str, set[str]] = {
            "unnest": {"unnest"}
        }  # The columns that are sure to exist, by alias.
        self._sorted_by_alias: set[int] = set()
        waiting: list[tuple[exp.Expr, _Visible]] = [(tree, ())]
        while waiting:  # A long chain of `OR` is too deep for recursion.
            node, visible = waiting.pop()
            if (names := node.args.get("with_")) is not None:
                places = {self._with_name(cte.args["alias"].this): at for at, cte in enumerate(names.expressions)}
                waiting += self._definitions(names, places, visible)
                visible = (*visible, (places, len(names.expressions)))
            self._visit(node, visible)
            waiting += [(child, visible) for child in node.iter_expressions() if child is not names]
        self._find_hidden_calls()
        if isinstance(tree, (exp.Query, exp.Values, *WRITING)):
            self.columns.update(Part(word, any_case=True) for word in self._words_left_out())

    def table_names(self) -> list[SqlName | Unknown]:
        return [*(SqlName(*parts) for parts in sorted(self.tables)), *[UNLISTED_CALL] * self.calls_unlisted]

    def column_names(self) -> list[SqlName | Unknown]:
        doubts = [WHOLE_ROW] * self.reads_whole_rows + [UNLISTED_CALL] * self.calls_unlisted
        return [*map(SqlName, sorted(self.columns)), *doubts]

    def _with_name(self, name: exp.Expr) -> str:
        part = self._parsed.part(name, of_table=True)
        return part.text.upper() if part.any_case and self._dialect.folds_to == "upper" else part.text

    def _definitions(
        self, names: exp.Expr, places: dict[str, int], outer: _Visible
    ) -> Iterator[tuple[exp.Expr, _Visible]]:
        """The parts of a `WITH`, each with the names that it can see. Any other name there is a real table."""
        dialect, recursive = self._dialect.name, names.args.get("recursive")
        sees_all = dialect == "sqlite" or (dialect == "postgres" and recursive)
        yield from ((child, outer) for child in names.iter_expressions() if not isinstance(child, exp.CTE))
        for place, cte in enumerate(names.expressions):
            visible = (*outer, (places, len(names.expressions) if sees_all else place))
            union = cte.this
            may_recurse = isinstance(union, exp.Union) and (recursive or dialect in ("tsql", "snowflake"))
            if may_recurse and not sees_all and not union.args.get("with_"):
                again = (*outer, (places, place + 1))
                yield from ((each, again if each is union.expression else visible) for each in union.iter_expressions())
                yield from ((each, visible) for each in cte.iter_expressions() if each is not union)
            else:
                yield cte, visible

    def _visit(self, node: exp.Expr, visible: _Visible) -> None:
        match node:
            case exp.Identifier():
                self._identifier(node)
            case exp.Column():
                self._column(node, visible)
            case exp.Table():
                self._table(node, visible)
            case exp.TableAlias():
                self._alias(node)
            case exp.Anonymous():
                self._call(node)
            case exp.Star():
                self.reads_whole_rows |= not isinstance(node.parent, exp.Count)
            case exp.Select():
                self._select(node)
            case exp.Dot():
                self._dot(node)
            case exp.From() | exp.Join() | exp.Lateral() | exp.TableFromRows():
                self._source(node)
            case exp.Pivot():
                self.reads_whole_rows = True
            case exp.NextValueFor():
                self.calls_unlisted = True
            case exp.Lock():
                self.locks = True
            case exp.WithTableHint():
                self.locks |= any(hint.name.lower() != "nolock" for hint in node.expressions)
            case _ if isinstance(node, (*WRITING, exp.Into)):
                self.writes.append(node)
            case _ if isinstance(node, _UNREADABLE):
                raise Unreadable("it has a part that cannot be read")

    def _identifier(self, node: exp.Identifier) -> None:
        parent, role = node.parent, node.arg_key
        if not node.quoted:
            self._words_seen[node.name.lower()] += 1
            if self._dialect.name == "tsql" and node.name.lower() in TSQL_STATEMENTS:
                raise Unreadable("it has statements with no semicolon between them")
        is_other = role == "alias" or isinstance(parent, (exp.Column, *_NOT_COLUMNS)) or _is_in_a_name(node)
        is_absolute_value = isinstance(parent, exp.Parameter) and self._dialect.has_whole_rows  # `@n`
        if is_absolute_value or not is_other:
            self._add_column(self._parsed.part(node))

    def _add_column(self, part: Part) -> None:
        self.columns.add(part)
        self.reads_whole_rows |= part.text in ROW_IDS and self._dialect.name in ("sqlite", "mysql")

    def _column(self, node: exp.Column, visible: _Visible) -> None:
        if isinstance(node.this, exp.Star) or id(node) in self._sorted_by_alias or _is_in_a_name(node):
            return
        if isinstance(node.parent, exp.In) and node.arg_key == "field":  # SQLite's `x IN table`.
            self._add_table(node.parts, visible)
            self.reads_whole_rows = True
            return
        *qualifiers, name = map(self._parsed.part, node.parts)
        self._add_column(name)
        if not qualifiers:
            self._bare_columns.add(name.text)
            return
        self._qualified_columns.update((each.text, name.text) for each in qualifiers)
        self.reads_whole_rows |= self._dialect.has_whole_rows and name.text in ROW_FUNCTIONS - {"count"}
        self.calls_unlisted |= self._dialect.name == "snowflake" and name.text == "nextval"
        if self._dialect.name in ("bigquery", "duckdb", "redshift"):  # `address.city` may be a field of a column.
            self.columns.update(qualifiers[1:])

    def _dot(self, node: exp.Dot) -> None:
        if node.this.is_string:  # SQLite's `'t'.a`.
            return
        is_name = isinstance(node.expression, exp.Identifier) and not _is_in_a_name(node)
        if is_name and self._dialect.name == "postgres" and not isinstance(node.parent, exp.DataType):
            # `(x).f` is `f(x)`, if `x` has no such field.
            self.calls_unlisted |= not self._is_harmless([self._parsed.part(node.expression)])

    def _select(self, node: exp.Select) -> None:
        """In `ORDER BY total`, a name that the select list gives comes before any column."""
        order = node.args.get("order")
        given = [each.args["alias"] for each in node.expressions if order and isinstance(each, exp.Alias)]
        aliases = {self._parsed.part(alias) for alias in given}
        for key in (each.this for each in order.expressions) if order and aliases else ():
            is_bare = isinstance(key, exp.Column) and not key.table and isinstance(key.this, exp.Identifier)
            if is_bare and self._parsed.part(key.this) in aliases:
                self._sorted_by_alias.add(id(key))

    def _source(self, node: exp.Expr) -> None:
        self.reads_whole_rows |= isinstance(node, exp.Join) and node.method == "NATURAL"
        is_joined = isinstance(node, exp.From | exp.Join)
        source = node.this.expression if isinstance(node.this, exp.Dot) else node.this
        if not isinstance(source, _SOURCES if is_joined else (exp.Subquery, exp.Anonymous, exp.Unnest)):
            raise Unreadable("it does not name each of its tables")

    def _table(self, node: exp.Table, visible: _Visible) -> None:
        name = node.this
        if node.arg_key == "indexed" or isinstance(node.parent, exp.Lock) or node.args.get("rows_from"):
            return
        if isinstance(name, exp.Anonymous):
            if self._dialect.name == "sqlite":  # There it is a virtual table.
                self._add_table([name.this], ())
            return
        if self._dialect.name == "mysql" and not node.db and name and not name.quoted and name.name.lower() == "dual":
            return
        owner = node.parent.parent if isinstance(node.parent, exp.Schema) else node.parent
        is_target = isinstance(owner, (*WRITING, exp.Into)) and node.arg_key in ("this", "tables")
        self._add_table(node.parts, () if is_target else visible)

    def _add_table(self, names: Sequence[exp.Expr], visible: _Visible) -> None:
        parts = tuple(self._parsed.part(name, of_table=True) for name in names)
        if not parts or (self._dialect.name == "bigquery" and parts[-1].text.endswith("*")):
            raise Unreadable("it does not name each of its tables")
        self._row_names.add(own := self._parsed.part(names[-1]).text)
        self._whole_rows.add(own)
        if len(parts) == 1 and visible:
            name = self._with_name(names[0])
            if any(places.get(name, count) < count for places, count in visible):
                return
        if self._dialect.name == "tsql" and names[-1].args.keys() & {"temporary", "global_"}:
            marks = "#" * (bool(names[-1].args.get("temporary")) + 2 * bool(names[-1].args.get("global_")))
            parts = (*parts[:-1], parts[-1]._replace(text=marks + parts[-1].text))
        self.tables.add(parts)
        if self._dialect.name == "sqlite" and parts[-1].text in _SCHEMA_TABLES:
            self.tables.update((*parts[:-1], Part(name, any_case=True)) for name in _SCHEMA_TABLES)

    def _alias(self, node: exp.TableAlias) -> None:
        owner = node.parent
        alias = "" if node.this is None else self._parsed.part(node.this).text
        self._row_names.add(alias)
        is_function = isinstance(owner, exp.Unnest) or (
            owner is not None and (isinstance(owner.this, exp.Func | exp.Dot) or bool(owner.args.get("rows_from")))
        )
        if is_function:
            named = [each.this if isinstance(each, exp.ColumnDef) else each for each in node.columns]
            sure = {alias, "key", "value", "ordinality", *(self._parsed.part(each).text for each in named)}
            self._function_rows[alias] = self._function_rows.get(alias, sure) & sure
        elif isinstance(owner, exp.Table) and node.columns:  # `customers c(a, b)` renames columns by their place.
            self.reads_whole_rows = True
        if not is_function:
            self._whole_rows.add(alias)

    def _call(self, node: exp.Anonymous) -> None:
        if not isinstance(node.this, exp.Identifier):  # A word of the syntax, or a type.
            word = node.name.lower()
            self.calls_unlisted |= word not in _LOOK_LIKE_CALLS and not self._is_harmless([Part(word)])
            return
        parent = node.parent
        names: list[exp.Expr] = [node.this]
        if isinstance(parent, exp.Dot) and node.arg_key == "expression":
            names[:0] = parent.this.flatten() if isinstance(parent.this, exp.Dot) else [parent.this]
        elif isinstance(parent, exp.Table):
            names[:0] = parent.parts[:-1]
        is_named = all(isinstance(name, exp.Identifier) for name in names)
        parts = [self._parsed.part(name) for name in names] if is_named else []
        self.calls_unlisted |= not (is_named and self._is_harmless(parts))
        if is_named and isinstance(parent, exp.Table | exp.Lateral) and not parent.alias:
            self._function_rows[parts[-1].text] = {parts[-1].text, "key", "value", "ordinality"}

    def _is_harmless(self, parts: Sequence[Part]) -> bool:
        name = ".".join(part.text for part in parts)
        built_in = name.removeprefix("pg_catalog.") if self._dialect.name == "postgres" else name
        return built_in in HARMLESS or built_in in TYPES or name.lower() in self._harmless

    def _find_hidden_calls(self) -> None:
        """What shows only once all the aliases are known."""
        if self._dialect.has_whole_rows:
            self.reads_whole_rows |= not self._bare_columns.isdisjoint(self._whole_rows)
        for qualifier, name in self._qualified_columns:
            if self._dialect.name == "postgres" and name not in self._function_rows.get(qualifier, (name,)):
                self.calls_unlisted = True  # Over a function that gives plain values, `g.f` is `f(g)`.
            if self._dialect.name in ("bigquery", "duckdb", "redshift") and qualifier not in self._row_names:
                self.columns.add(Part(qualifier, any_case=True))

    def _words_left_out(self) -> Iterator[str]:
        parsed, written = self._parsed, Counter[str]()
        for position in parsed.words:
            word, before = parsed.key_at(position), parsed.key_at(position - 1)
            in_type = before in ("::", "as", "signed", "unsigned")
            labels_string = parsed.is_string(position + 1)
            is_parameter = before in ("@", ":", "%") or (before, word) == (")", "s")  # As `%(name)s`.
            if word[0] in "#@" or before == "collate" or in_type or is_parameter:
                continue
            written[word] += 1
            if labels_string and self._dialect.has_string_aliases:
                if word not in SYNTAX or (word in _TYPED_LITERALS and self._dialect.name != "mysql"):
                    yield word
            elif not labels_string and word not in SYNTAX and written[word] > self._words_seen[word]:
                yield word


def _is_in_a_name(node: exp.Expr) -> bool:
    """Whether it is a part of the name of a function, a type, a table or a collation."""
    for _ in range(_MAX_DOTS):
        if not isinstance(parent := node.parent, exp.Dot):
            break
        if isinstance(parent.expression, exp.Anonymous) and isinstance(node, exp.Identifier | exp.Dot):
            return True
        node = parent
    else:
        raise Unreadable(f"it has a name of more than {_MAX_DOTS} parts")
    if isinstance(parent, exp.Anonymous | exp.Collate):
        return node.arg_key == ("this" if isinstance(parent, exp.Anonymous) else "expression")
    return isinstance(parent, exp.DataType | exp.Table) and isinstance(node, exp.Identifier | exp.Dot)
