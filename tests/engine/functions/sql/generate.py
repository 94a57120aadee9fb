"""Random statements over a small schema. Many are awkward on purpose, and a database refuses some."""

TABLES = ("orders", "customers", "notes")
COLUMNS = ("id", "email", "total", "name", "date", "key")
SCHEMA = [
    f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(f'{c} int' for c in COLUMNS[1:])})" for table in TABLES
]

_GRAMMAR = {
    "statement": [
        "{query}", "{query}", "{query}", "{write}", "{with} {write}", "{write} RETURNING {value}",
    ],
    "write": [
        "DELETE FROM {name} {where}",
        "UPDATE {name} SET {column} = {value} {where}",
        "UPDATE {name} AS w SET total = 1 FROM {name} t WHERE t.{column} = w.{column}",
        "INSERT INTO {name} (id) {select}",
        "INSERT INTO {name} (id) VALUES ({subquery})",
        "INSERT INTO {name} AS t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET total = t.{column}",
    ],
    "query": ["{select}", "{select}", "{with} {select}", "{select} UNION {select}", "{select} {order} LIMIT 3"],
    "with": [
        "WITH {name} AS ({wide})",
        "WITH {name} AS ({wide}), {name} AS ({wide})",
        "WITH RECURSIVE {name} AS ({wide}), {name} AS ({wide})",
        "WITH RECURSIVE {name}(id) AS (SELECT 1 UNION SELECT id FROM {name})",
    ],
    "wide": ["SELECT id, id AS email, 1 AS total, 2 AS name, 3 AS date, {value} AS key FROM {name} t"],
    "select": ["SELECT {item} FROM {source} {where}", "SELECT{gap}{item}{gap}FROM{gap}{source}{gap}{where}"],
    "item": ["{value}", "{value}", "{value} AS {column}", "{value} x", "count(*)", "max({value})", "{window}"],
    "window": ["sum({column}) OVER (PARTITION BY {column} ORDER BY {column})", "count(*) FILTER (WHERE {test})"],
    "source": [
        "{table} t", "{table} AS t", "({wide}) t", "({with} {wide}) t",
        "{table} t JOIN (SELECT {column} AS z FROM {table}) u ON u.z = t.{column}",
        "{table} t JOIN (SELECT 1 AS key) u USING (key)",
        "{table} t NATURAL JOIN (SELECT 1 AS email) u",
        "({table} t LEFT JOIN (SELECT 1 AS z) u ON {test})",
    ],
    "table": ["{name}", "{name}", '"{name}"'],
    "name": [*TABLES, "ORDERS", "Customers"],
    "column": [*COLUMNS, "EMAIL", '"email"', '"total"'],
    "where": ["", "WHERE {test}"],
    "order": ["", "ORDER BY {column}", "ORDER BY 1 DESC NULLS LAST"],
    "test": [
        "{value} = {value}", "{value} IS NOT NULL", "{value} IN ({select})", "NOT EXISTS ({query})",
        "{value} BETWEEN {column} AND 9", "{text} LIKE {text}", "{column} IN (1, {value}) OR {test}",
    ],
    "value": [
        "{column}", "{column}", "{column}", "t.{column}", "1", "-{column}", "({value}) % {column}", "{subquery}",
        "coalesce({value}, {column})", "CASE WHEN {test} THEN {column} END", "length({text})", "1{gap}+{gap}{column}",
    ],
    "subquery": ["({query})"],
    "text": ["'a'", "'it''s; -- /*'", "'\\'", "'\"'", "CAST({column} AS text)", "lower({text}) || {text}"],
    "gap": [" ", " ", "\n", "/**/", "/* ' */", "-- ' \n", "--\r\n", "/* -- */", "\t"],
}  # fmt: skip

_MORE = {
    "sqlite": {
        "table": ["main.{name}", "[{name}]", "`{name}`", "'{name}'"],
        "source": ["({name} a JOIN (SELECT 1) u) t", "(SELECT 1) u, ({name} t, (SELECT 2) v)", "(({name})) t"],
        "column": ["[email]", "`name`"],
        "item": ["{column} 'x'", "date({column}) 'x'", "*", "t.*", "rowid"],
        "test": ["(1, 1, 1, 1, 1, 1) IN {name}", "{column} GLOB {column}", "{column} ISNULL", "{column} IS {column}"],
        "value": ["t.'email'", "iif({column}, 1, {column})", "{column} -> {column}", "{column} COLLATE NOCASE"],
        "gap": ["/* /* */"],
        "write": ["REPLACE INTO {name} (id) VALUES ({subquery})", "UPDATE OR IGNORE {name} SET id = {column}"],
    },
    "postgres": {
        "table": ["ONLY {name}"],
        "source": ["{table} t, LATERAL (SELECT t.{column} AS z) u", "{table} t, generate_series(1, t.{column}) g"],
        "item": ["t", "(t).{column}", "t.to_json", "DISTINCT ON ({column}) 1", "array_agg(1 ORDER BY {column})"],
        "test": ["{column} = ANY (ARRAY[{value}])", "{column} IS DISTINCT FROM {value}", "EXISTS (TABLE {name})"],
        "value": [
            "@{column}", "{column}::int", "cardinality((ARRAY[1])[:{column}])", "(ARRAY[1])[{column}]",
            "extract(year FROM now() + {column} * interval '1 day')::int",
        ],
        "text": ["E'\\''", "$$'$$", "$a$ $$ $a$", "substring({text} FROM {column})", "to_jsonb({column})->>'a'"],
        "gap": ["/* /* ' */ ' */"],
    },
    "postgres writes": {
        "statement": [
            "{query}; {statement}", "EXPLAIN ANALYZE {statement}", "SELECT {item} INTO fresh FROM {source}",
            "WITH w AS ({write} RETURNING 1) {select}", "WITH a AS (SELECT 1), w AS ({write}) {select}",
            "TRUNCATE {name}", "CREATE TABLE fresh AS {query}", "DROP TABLE {name}", "COMMENT ON TABLE {name} IS ''",
            "MERGE INTO {name} t USING (SELECT 1) u ON {test} WHEN MATCHED THEN DELETE",
        ],
        "query": ["{select} FOR {lock}", "({select} FOR {lock}) LIMIT 1"],
        "lock": ["UPDATE", "SHARE", "NO KEY UPDATE", "KEY SHARE SKIP LOCKED", "UPDATE OF t NOWAIT"],
        "item": ["{counted}", "{counted}"],
        "counted": [
            "nextval('serial')", "pg_catalog.\"setval\"('serial', 1)", "('serial'::regclass).nextval", "bump(1)",
            "(SELECT g.bump FROM generate_series(1, 1) g)", "(SELECT 1 FROM bump(1))", "(1).bump",
            "(SELECT unnest.bump FROM unnest(ARRAY[1]))", "(SELECT g.bump FROM CAST(1 AS int) g)",
            "(SELECT g.bump FROM ROWS FROM (abs(1)) g)", "(SELECT abs.bump FROM LATERAL abs(1))",
        ],
    },
}  # fmt: skip


class Writer(dict):
    """`Writer(rng, "sqlite")["statement"]` is a new statement each time."""

    def __init__(self, rng, *extensions):
        self._rng, self._depth, self._grammar = rng, 0, dict(_GRAMMAR)
        for extension in extensions:
            for name, forms in _MORE[extension].items():
                self._grammar[name] = self._grammar.get(name, []) + forms

    def __missing__(self, name):
        forms = self._grammar[name]
        self._depth += 1
        text = (forms[0] if self._depth > 7 else self._rng.choice(forms)).format_map(self)
        self._depth -= 1
        return text
