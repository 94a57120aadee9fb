"""Finds the tables, the columns and the calls in a statement's tree.

A name counts as a column unless it is plainly something else. So does a word that sqlglot left out of the tree.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from sqlglot import exp

from remit_engine.functions.sql.leftovers import words_left_out
from remit_engine.functions.sql.names import Part, SqlName
from remit_engine.functions.sql.parsing import Parsed
from remit_engine.functions.sql.scanning import UnreadableSql
from remit_engine.functions.sql.scopes import Scope, walk
from remit_engine.functions.sql.vocabulary import HARMLESS, ROW_FUNCTIONS, ROW_IDS, TSQL_STATEMENTS, TYPES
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
_LOOK_LIKE_CALLS = {"all", "glob", "like", "offset", "regexp", "row", "some", "values"}
_MAX_DOTS = 16
_SCHEMA_TABLES = ("sqlite_master", "sqlite_schema")


class Reading:
    def __init__(self, parsed: Parsed, tree: exp.Expr, harmless: Collection[str]) -> None:
        self.tables: set[tuple[Part, ...]] = set()
        self.columns: set[Part] = set()
        self.reads_whole_rows = self.calls_unlisted = self.locks = False
        self.writes: list[exp.Expr] = []
        self._parsed, self._dialect, self._harmless = parsed, parsed.dialect, harmless
        self._words_seen: Counter[str] = Counter()
        self._row_names: set[str] = set()
        self._bare_columns: list[tuple[str, Scope]] = []
        self._output_names: set[str] = set()
        self._qualified_columns: set[tuple[str, str]] = set()
        self._function_rows = {"unnest": {"unnest"}}  # By alias, the columns that a function is sure to give.
        self._sorted_by_alias: set[int] = set()
        for node, scope in walk(parsed, tree):
            self._visit(node, scope)
        self._resolve_aliases()
        if isinstance(tree, (exp.Query, exp.Values, *WRITING)):
            self.columns.update(Part(word, any_case=True) for word in words_left_out(parsed, self._words_seen))

    def table_names(self) -> list[SqlName | Unknown]:
        return [*(SqlName(*parts) for parts in sorted(self.tables)), *[UNLISTED_CALL] * self.calls_unlisted]

    def column_names(self) -> list[SqlName | Unknown]:
        doubts = [WHOLE_ROW] * self.reads_whole_rows + [UNLISTED_CALL] * self.calls_unlisted
        return [*map(SqlName, sorted(self.columns)), *doubts]

    def _visit(self, node: exp.Expr, scope: Scope) -> None:
        match node:
            case exp.Identifier():
                self._identifier(node)
            case exp.Column():
                self._column(node, scope)
            case exp.Table():
                self._table(node, scope)
            case exp.TableAlias():
                self._alias(node, scope)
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
            case exp.Subquery() if self._dialect.name == "sqlite" and _groups_a_join(node):
                self.reads_whole_rows = True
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
                raise UnreadableSql("it has a part that cannot be read")

    def _identifier(self, node: exp.Identifier) -> None:
        parent, role = node.parent, node.arg_key
        if not node.quoted:
            self._words_seen[node.name.lower()] += 1
            if self._dialect.name == "tsql" and node.name.lower() in TSQL_STATEMENTS:
                raise UnreadableSql("it has statements with no semicolon between them")
        is_other = role == "alias" or isinstance(parent, (exp.Column, *_NOT_COLUMNS)) or _is_in_a_name(node)
        is_absolute_value = isinstance(parent, exp.Parameter) and self._dialect.has_whole_rows  # `@n`
        if is_absolute_value or not is_other:
            self._add_column(self._parsed.part(node))

    def _add_column(self, part: Part) -> None:
        self.columns.add(part)
        self.reads_whole_rows |= part.text in ROW_IDS and self._dialect.name in ("sqlite", "mysql")

    def _column(self, node: exp.Column, scope: Scope) -> None:
        if isinstance(node.this, exp.Star) or id(node) in self._sorted_by_alias or _is_in_a_name(node):
            return
        if isinstance(node.parent, exp.In) and node.arg_key == "field":  # SQLite's `x IN table`.
            self._add_table(node.parts, scope)
            self.reads_whole_rows = True
            return
        *qualifiers, name = map(self._parsed.part, node.parts)
        self._add_column(name)
        if not qualifiers:
            self._bare_columns.append((name.text, scope))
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
        aliases = {self._parsed.part(each.args["alias"]) for each in node.expressions if isinstance(each, exp.Alias)}
        self._output_names.update(alias.text for alias in aliases)
        for key in (each.this for each in order.expressions) if order and aliases else ():
            is_bare = isinstance(key, exp.Column) and not key.table and isinstance(key.this, exp.Identifier)
            if is_bare and self._parsed.part(key.this) in aliases:
                self._sorted_by_alias.add(id(key))

    def _source(self, node: exp.Expr) -> None:
        self.reads_whole_rows |= isinstance(node, exp.Join) and node.method == "NATURAL"
        is_joined = isinstance(node, exp.From | exp.Join)
        source = node.this.expression if isinstance(node.this, exp.Dot) else node.this
        if not isinstance(source, _SOURCES if is_joined else (exp.Subquery, exp.Anonymous, exp.Unnest)):
            raise UnreadableSql("it does not name each of its tables")

    def _table(self, node: exp.Table, scope: Scope) -> None:
        name = node.this
        if node.arg_key == "indexed" or isinstance(node.parent, exp.Lock) or node.args.get("rows_from"):
            return
        if isinstance(name, exp.Anonymous):
            if self._dialect.name == "sqlite":  # There it is a virtual table.
                self._add_table([name.this], Scope())
            return
        if self._dialect.name == "mysql" and not node.db and node.name.lower() == "dual":  # A quoted one is a number.
            return
        owner = node.parent.parent if isinstance(node.parent, exp.Schema) else node.parent
        is_target = isinstance(owner, (*WRITING, exp.Into)) and node.arg_key in ("this", "tables")
        is_real = self._add_table(node.parts, Scope() if is_target else scope)
        row = node.args["alias"].this if node.alias else node.parts[-1]
        scope.rows[-1][self._parsed.part(row).text.lower()] |= is_real

    def _add_table(self, names: Sequence[exp.Expr], scope: Scope) -> bool:
        """False if it is only a `WITH` name."""
        parts = tuple(self._parsed.part(name, of_table=True) for name in names)
        if not parts or (self._dialect.name == "bigquery" and parts[-1].text.endswith("*")):
            raise UnreadableSql("it does not name each of its tables")
        self._row_names.add(self._parsed.part(names[-1]).text)
        if len(parts) == 1 and scope.defines(self._parsed, names[0]):
            return False
        if self._dialect.name == "tsql" and names[-1].args.keys() & {"temporary", "global_"}:
            marks = "#" * (bool(names[-1].args.get("temporary")) + 2 * bool(names[-1].args.get("global_")))
            parts = (*parts[:-1], parts[-1]._replace(text=marks + parts[-1].text))
        self.tables.add(parts)
        if self._dialect.name == "sqlite" and parts[-1].text in _SCHEMA_TABLES:
            self.tables.update((*parts[:-1], Part(name, any_case=True)) for name in _SCHEMA_TABLES)
        return True

    def _alias(self, node: exp.TableAlias, scope: Scope) -> None:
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
        if not is_function and not isinstance(owner, exp.CTE | exp.Table):
            is_query = isinstance(owner, exp.Subquery) and not isinstance(owner.unnest(), exp.Table)
            scope.rows[-1][alias.lower()] |= not is_query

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

    def _resolve_aliases(self) -> None:
        """What shows only once all the aliases are known."""
        if self._dialect.has_whole_rows:
            for name, scope in self._bare_columns:
                # In `WITH sales AS (SELECT … AS sales) SELECT sales FROM sales`, the column comes first.
                are_real = [rows[name.lower()] for rows in scope.rows if name.lower() in rows]
                self.reads_whole_rows |= any(are_real) or (bool(are_real) and name not in self._output_names)
        for qualifier, name in self._qualified_columns:
            if self._dialect.name == "postgres" and name not in self._function_rows.get(qualifier, (name,)):
                self.calls_unlisted = True  # Over a function that gives plain values, `g.f` is `f(g)`.
            if self._dialect.name in ("bigquery", "duckdb", "redshift") and qualifier not in self._row_names:
                self.columns.add(Part(qualifier, any_case=True))


def _groups_a_join(node: exp.Subquery) -> bool:
    """SQLite reads `(a JOIN b)` as `(SELECT * FROM a JOIN b)`, unless that comes first and has no alias."""
    is_join = bool(node.this.args.get("joins")) and not isinstance(node.this, exp.Select)
    return is_join and (bool(node.alias) or not isinstance(node.parent, exp.From))


def _is_in_a_name(node: exp.Expr) -> bool:
    """Whether it is a part of the name of a function, a type, a table or a collation."""
    for _ in range(_MAX_DOTS):
        if not isinstance(parent := node.parent, exp.Dot):
            break
        if isinstance(parent.expression, exp.Anonymous) and isinstance(node, exp.Identifier | exp.Dot):
            return True
        node = parent
    else:
        raise UnreadableSql(f"it has a name of more than {_MAX_DOTS} parts")
    if isinstance(parent, exp.Anonymous | exp.Collate):
        return node.arg_key == ("this" if isinstance(parent, exp.Anonymous) else "expression")
    return isinstance(parent, exp.DataType | exp.Table) and isinstance(node, exp.Identifier | exp.Dot)
