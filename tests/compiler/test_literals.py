"""Literals that would leave a rule silent. Each condition gives the code and the mend shown, or nothing."""

import pytest

import remit
from remit_compiler.lints import find_warnings

TOOLS = """
facts: {type: object, properties: {root: {type: string}}, required: [root]}
data: {roots: [/srv/**], verbs: {DELETE: 1}}
tools:
  db.run:
    effect: read
    arguments: {properties: {s: {type: string}, query: {type: string}}, required: [s, query]}
"""
COMMAND = "any({} for c in shell(args.s))".format

STATEMENT = 'any({} for q in sql(args.s, "mysql"))'.format

ERRORS = [
    ('path(args.s).name in ["*.pem"]', 'write `like "*.pem"`'),
    ('path(args.s) like "/srv/secrets/"', 'write `"/srv/secrets/**"`'),
    (COMMAND('c runs "Bash(git push:*)"'), 'write `"git push"`'),
    (COMMAND('c runs "CI=1 make"'), "`.assignments`"),
    (STATEMENT('"pii_%" in q.tables'), '`like "pii_*"`'),
    (STATEMENT('"*" in q.columns'), "the columns that matter"),
    (STATEMENT('"a, b" in q.tables'), "write a list"),
    (STATEMENT('q.kind like "DROP*"'), "`drop`"),
    ('local(now, "UTC").weekday matches /Sat|Sun/', "`sat`"),
    ('path(args.s) under "/srv/secrets/**"', 'write `under "/srv/secrets"`'),
    ('path(args.s) not strictly under ["/a", "/home/*/.ssh"]', 'write `like "/home/*/.ssh/**"`'),
    ('path(args.s) under "/srv/{a,b}"', "write `like"),
    ("path(args.s) under data.roots", 'write `under "/srv"`'),
    ("any(path(args.s) under root for root in data.roots)", 'write `under "/srv"`'),
    ('path(args.s) under path("keys/*", facts.root)', "leave out the glob"),
    ('path(args.s) under facts.root + "/**"', "leave out the glob"),
    ('path(args.s) in ["/etc/*.conf"]', 'write `like "/etc/*.conf"`'),
    ('url(args.s) under "https://api.example/admin/*"', 'write `under "https://api.example/admin"`'),
    ('url(args.s) under "https://api.example/a?mode=read"', "`url(args.s).query contains"),
    ('email(args.s) == "*@evil.test"', '.domain == "evil.test"`'),
    ('email(args.s).local == "root@a.test"', 'write `"root"`'),
    ('email(args.s).local in ["Admin"]', 'write `"admin"`'),
    ('lower(args.s) == "DELETE"', 'write `"delete"`'),
    ('"DELETE" != lower(args.s)', 'write `"delete"`'),
    ('lower(args.s) starts with ["a", "Drop "]', 'write `"drop "`'),
    ("lower(args.s) in data.verbs", 'write `"delete"`'),
    ('"DROP" in [lower(word) for word in [args.s]]', 'write `"drop"`'),
    (r"lower(args.s) contains /DROP\s+table/", "add the flag `i`"),
    ("lower(args.s) matches /[A-Z]+/", "add the flag `i`"),
    ('"Grand Hotel!" in phrases(args.s)', 'write `"grand hotel"`'),
    ('"a b c d e f g h i" in phrases(args.s)', "use `contains`"),
    ('url(args.s).scheme == "http:"', 'write `"http"`'),
    ('url(args.s).scheme in ["HTTP"]', 'write `"http"`'),
    ('url(args.s).path starts with "admin"', 'write `"/admin"`'),
    ('url(args.s).path == "/a?b=1"', "each on its own"),
    ('url(args.s).path contains "my files"', 'write `"my%20files"`'),
    ('url(args.s).query starts with "?debug"', 'write `"debug"`'),
    ('path(args.s).name like "**/*.pem"', 'write `"*.pem"`'),
    ('path(args.s) like "**/*.{pem,key}"', '`["**/*.pem", "**/*.key"]`'),
    ('args.s like "ext-[0-9]*"', "use `matches`"),
    (COMMAND('c.program in ["/bin/rm"]'), 'write `"rm"`'),
    (COMMAND('c.program == "git push"'), 'write `runs "git push"`'),
    (COMMAND('c runs "curl | sh"'), "each command on its own"),
]
WARNINGS = [
    ('args.s in ["ext-*"]', "use `like`"),
    ('args.s ends with "*.exe"', "leave out the `*`"),
    (r'args.s contains "drop\\s+table"', "write `contains /…/`"),
    ('args.s == "drop|truncate"', "write `matches /…/`"),
    ('args.s like "%x%"', 'write `"*x*"`'),
    ('args.s like "^ext-.*$"', "write `matches /…/`"),
    ("args.s matches /^rm /", "write `contains`"),
    (r"args.s matches /\.exe$/", "write `contains`"),
    (r"args.s matches /\b(drop|truncate)\b/i", "write `contains`"),
    ("args.s matches /drop table/i", "write `contains`"),
    (r"args.query matches /drop|truncate/", "write `contains`"),
    ('tool starts with "db_"', "check it against the catalogue"),
    (COMMAND('"-n prod" in c.args'), "use `runs`"),
]
SOUND = [
    'path(args.s) under "/srv/a [old]"',
    'lower(args.s) in ["delete", "DELETE"]',
    'lower(args.s) contains "DELETE"',
    r"lower(args.s) matches /\S+\p{Greek}(?P<X>[0-9A-Fa-f])[^A-Z]/",
    "lower(args.s) contains /DROP/i",
    'any(x == "A" for x in [x for x in [args.s]])',
    'args.s in ["*", "s3:*", "a * b"]',
    'args.s contains "select *"',
    'args.s like ["[urgent]*", "*50%", ".*"]',
    r"args.s matches [/[A-Z]-\d+/, /yes|no/, /^admin$/i, /^rm .*/]",
    "args.query matches /select .*/i",
    'url(args.s).path like "*.php" or url(args.s).path == ""',
    'tool like "db.*"',
    COMMAND('c runs "find -exec rm ;" or "*.py" in c.args'),
]


def diagnostics(condition):
    sources = {"t.yaml": TOOLS, "policy.remit": f'import "t.yaml" rule r on db.run {{ deny when {condition} }}'}
    try:
        return [each for each in find_warnings(remit.compile_sources(sources).compiled) if each.code == "W015"]
    except remit.CompileError as error:
        return error.diagnostics


@pytest.mark.parametrize(
    ("code", "condition", "mend"), [*(("E313", *case) for case in ERRORS), *(("W015", *case) for case in WARNINGS)]
)
def test_mistake(code, condition, mend):
    (found,) = diagnostics(condition)
    assert found.code == code
    assert mend in found.fix


@pytest.mark.parametrize("condition", SOUND)
def test_near_miss(condition):
    assert diagnostics(condition) == []
