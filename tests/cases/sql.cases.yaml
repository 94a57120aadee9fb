- name: a query that only reads
  when: all(q.kind == "select" for q in sql(args.s, "postgres", ["Reports.Margin"]))
  is_true: ["SELECT 'drop table a' -- ; delete from a", "VALUES (1);;", "SELECT reports.margin(pg_catalog.lower(a)) FROM t", ""]
  is_false: ["SELECT 1; TRUNCATE a", "SELECT a FROM t FOR SHARE", "SELECT f(1); DROP TABLE a", "DELETE FROM a WHERE f(b)"]
  is_unknown: ["SELECT margin(a) FROM t", "SELECT other.lower(a) FROM t", "SELEKT 1", "DO $$ BEGIN END $$", "SELECT 1; /* open"]

- name: a table that is named without its schema
  when: any("guests" in q.tables for q in sql(args.s, "postgres"))
  is_true: [TABLE Guests, 'SELECT 1 FROM "guests"', WITH guests AS (TABLE guests) TABLE guests]
  is_false: [SELECT guests FROM rooms, WITH guests AS (SELECT 1) TABLE guests, COMMIT]
  is_unknown: [TABLE inn.guests, 'TABLE "Guests"', SELECT f(1), GRANT ALL ON rooms TO ann, TRUNCATE rooms CASCADE]

- name: a table that is named with its schema
  when: all(t in ["inn.rooms", "inn.Rates"] for q in sql(args.s, "postgres") for t in q.tables)
  is_true: [TABLE INN.ROOMS, 'TABLE inn."Rates"', TABLE inn.rates]
  is_false: [TABLE audit.rooms, TABLE guests]
  is_unknown: [TABLE rooms, TABLE main.inn.rooms, 'TABLE inn."Rooms"']

- name: a glob for tables
  when: any(t like ["hr.*", "PAY_*"] for q in sql(args.s, "mysql") for t in q.tables)
  is_true: [SELECT 1 FROM HR.staff, SELECT 1 FROM pay_slips]
  is_false: [SELECT 1 FROM inn.rooms]
  is_unknown: [SELECT 1 FROM staff, SELECT 1 FROM inn.pay_slips, SELECT 1 FROM main.hr.staff]

- name: a pattern for columns
  when: any(c matches /.*(email|phone).*/ for q in sql(args.s, "postgres") for c in q.columns)
  is_true: ['SELECT "homePhone" FROM guests', SELECT 1 FROM a JOIN b USING (email)]
  is_false: [SELECT id AS email FROM guests ORDER BY email]
  is_unknown: [SELECT g.* FROM guests g]

- name: a limit is absent, known or unknown
  when: all(has(q.limit) and q.limit <= 5 for q in sql(args.s, "postgres"))
  is_true: [TABLE a LIMIT 5, (TABLE a LIMIT 2) LIMIT 9, TABLE a FETCH FIRST ROW ONLY, TABLE a UNION TABLE b LIMIT 0]
  is_false: [TABLE a, TABLE a LIMIT ALL, TABLE a LIMIT NULL, TABLE a UNION (TABLE b LIMIT 1), TABLE a OFFSET 1]
  is_unknown: [TABLE a LIMIT $1, TABLE a LIMIT 1 + 1, TABLE a ORDER BY 1 FETCH FIRST 1 ROW WITH TIES]

- name: a write without a where of its own
  when: any(q.kind in ["update", "delete"] and not q.has_where for q in sql(args.s, "postgres"))
  is_true: [DELETE FROM a, UPDATE a SET b = (SELECT 1 WHERE true), WITH d AS (DELETE FROM a) SELECT 1 WHERE true]
  is_false: [DELETE FROM a WHERE b, INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET b = 1]
  is_unknown: [MERGE INTO a USING b ON true WHEN MATCHED THEN DELETE]

- name: a mark of the tables that were read
  rules: |
    rule seen on check {
      mark read with [t for q in sql(args.s ?? "", "sqlite") for t in q.tables]
    }
    rule after on evict { deny when marked(read, "guests") }
  steps:
    - {call: check, with: {s: SELECT 1 FROM rooms}, is: allow}
    - {call: evict, is: allow}
    - {call: check, with: {s: SELECT 1 FROM GUESTS}, is: allow}
    - {call: evict, is: deny after}

- {name: another name for a dialect, codes: E331, says: tsql, wrong: 'rule r on book { deny when len(sql(args.guest, "MSSQL")) > 1 }', right: 'rule r on book { deny when len(sql(args.guest, "tsql")) > 1 }'}
- {name: a dialect from the event, codes: E331, wrong: 'rule r on book { deny when len(sql(args.guest, args.guest)) > 1 }', right: 'let d = "mysql" rule r on book { deny when len(sql(args.guest, d)) > 1 }'}
- {name: a kind in capitals, codes: E304, says: drop, wrong: 'rule r on book { deny when sql(args.guest, "mysql")[0].kind == "DROP" }', right: 'rule r on book { deny when sql(args.guest, "mysql")[0].kind == "drop" }'}
- {name: a part that statements lack, codes: E302, says: tables, wrong: 'rule r on book { deny when any("a" in q.table for q in sql(args.guest, "mysql")) }', right: 'rule r on book { deny when any("a" in q.tables for q in sql(args.guest, "mysql")) }'}
- {name: a limit that may be absent, codes: E303, wrong: 'rule r on book { deny when any(q.limit > 9 for q in sql(args.guest, "mysql")) }', right: 'rule r on book { deny when any((q.limit ?? 10) > 9 for q in sql(args.guest, "mysql")) }'}
- {name: a name in SQL quotes, codes: E306, wrong: 'rule r on book { deny when any("[a]" in q.tables for q in sql(args.guest, "tsql")) }', right: 'rule r on book { deny when any("a" in q.tables for q in sql(args.guest, "tsql")) }'}
