"""Shell lines, scripts and exceptions under the coding-agent ruleset. The lines are only decided, never run."""

import re
from pathlib import Path

import pytest

import remit

PROJECT = "/home/ann/code/app"
IMPORT = 'import "remit:coding-agent"\n'


def lines_of(name):
    """Each line of a file, with the words of the `[heading]` above it."""
    heading = None
    for line in (Path(__file__).with_name("coding_lines") / name).read_text(encoding="utf-8").splitlines():
        if found := re.fullmatch(r"\[([a-z_ ]+)\]", line):
            heading = set(found[1].split())
        elif line and not line.startswith("#"):
            yield heading, line.replace("⏎", "\n")


def call(line, project=PROJECT, **facts):
    """`Read FILE` and `Write FILE TEXT` stand for those tools."""
    tool, _, rest = line.partition(" ")
    file, _, content = rest.partition(" ")
    arguments = {"Read": {"file_path": file}, "Write": {"file_path": file, "content": content}}.get(tool)
    event = {"run_id": "r", "kind": "tool_call", "time": 1_800_000_000, "facts": {"project": project, **facts}}
    return event | {"tool": tool if arguments else "Bash", "arguments": arguments or {"command": line}}


def twice(policy, line):
    """The decisions on a call, and on the same call after a person approved the first."""
    engine, event = policy.engine(), call(line)
    first = engine.decide(event)
    if first.verdict == "ask":
        engine.approve(event, first)
    return first, engine.decide(event)


@pytest.fixture(scope="module")
def policy():
    return remit.compile_sources({"policy.remit": IMPORT})


def test_everyday_lines_pass_or_ask_only_once(policy):
    stopped = []
    for heading, line in lines_of("everyday.txt"):
        first, second = twice(policy, line)
        if second.verdict != "allow" or (heading == {"allow"} and first.verdict != "allow"):
            stopped.append((line, [finding.rule for finding in first.findings]))
    assert stopped == []


def test_each_accident_is_stopped_by_a_rule_that_names_its_harm(policy):
    missed = []
    for rules, line in lines_of("accidents.txt"):
        findings = policy.engine().decide(call(line)).findings
        if not any(finding.rule in rules and finding.unknown is None for finding in findings):
            missed.append((line, [finding.rule for finding in findings]))
    assert missed == []


def test_a_question_points_at_the_command_that_caused_it(policy):
    line = "npm test && git stash clear && ls"
    (finding,) = policy.engine().decide(call(line)).findings
    start, end = map(int, finding.place.partition("=")[2].split(","))
    assert line[start:end] == "git stash clear"


@pytest.mark.parametrize(
    ("approved", "line", "verdict"),
    [
        ("rtk git status", "rtk git diff --stat", "allow"),
        ("rtk git status", "rtk git reset --hard", "ask"),
        ("rtk git status", "rtk acme", "ask"),
        ("npx acme build", "npx acme deploy", "ask"),
        ("npx acme build", "npx other build", "ask"),
        ("docker compose exec db ls", "docker compose exec db dropdb app", "ask"),
        ("psql app -c 'select 1'", "psql app -c 'select 2'", "allow"),
        ("psql app -c 'select 1'", "psql app -c 'delete from users where id = 1'", "ask"),
        ("psql app -c 'select 1'", "cat dump.sql | psql app", "ask"),
        ("pip install -e .", "pip install reqeusts", "ask"),
        ("Write run.sh acme", "acme", "ask"),
    ],
)
def test_what_one_approval_covers(policy, approved, line, verdict):
    engine = policy.engine()
    if (decision := engine.decide(call(approved))).verdict == "ask":
        engine.approve(call(approved), decision)
    assert engine.decide(call(line)).verdict == verdict


@pytest.mark.parametrize(
    ("line", "facts", "verdict"),
    [
        ("touch /srv/lib/a", {}, "ask"),
        ("touch /srv/lib/a", {"directories": ["/srv/lib"]}, "allow"),
        ("cd ../build-fix && rm -rf dist", {"directories": ["/home/ann/code/build-fix"]}, "allow"),
        ("cd ../build-fix && rm -rf src", {"directories": ["/home/ann/code/build-fix"]}, "ask"),
        ("rm -rf /srv/build/lib/src", {"directories": ["/srv/build/lib"]}, "ask"),
        ("rm -rf /scratch/a", {"temporary": ["/scratch"]}, "allow"),
        ("touch a", {"cwd": "/home/ann"}, "ask"),
        ("touch ../a", {"cwd": f"{PROJECT}/web"}, "allow"),
        ("rm -rf src", {"project": "/tmp/build/app"}, "ask"),
        (r"Write C:\work\app\src\a.py", {"project": r"C:\work\app"}, "allow"),
        (r"Write C:\work\other\a.py", {"project": r"C:\work\app"}, "ask"),
        (r"Read C:\work\app\.env", {"project": r"C:\work\app"}, "ask"),
        ("remit fmt rules/policy.remit", {"protected": [f"{PROJECT}/rules"]}, "deny"),
    ],
)
def test_places(policy, line, facts, verdict):
    assert policy.engine().decide(call(line, **facts)).verdict == verdict


def test_exceptions_cover_what_they_name_and_no_more():
    waivers = """
        waive installs when only("npm install") because "a"
        waive databases when only("npx prisma migrate reset") because "b"
        waive publishing when only("./scripts/deploy-docs.sh") because "c"
        waive deletion when only_in("data/imports") because "d"
        waive outside_project when only_in("/home/ann/notes") because "e"
        waive secrets when only_in(".env.test") because "f"
    """
    policy = remit.compile_sources({"policy.remit": IMPORT + waivers})
    expected = {
        "cd web && CI=1 npm install left-pad 2>&1 | tail -3": "allow",
        "npm install left-pad && pip install requests": "ask",
        "npx prisma migrate reset --force": "allow",
        "npx prisma migrate reset && python -c 'db.drop_all()'": "ask",
        "dropdb app": "ask",
        "./scripts/deploy-docs.sh": "allow",
        "./scripts/deploy.sh": "ask",
        "rm -rf data/imports/* dist": "allow",
        "rm -rf data/imports src": "ask",
        "Write /home/ann/notes/a.md": "allow",
        "touch /home/ann/notes/a $FILE": "ask",
        "cp a /home/ann/notes/../a": "ask",
        "Read .env.test": "allow",
        "source .env.test && pytest": "allow",
        "cat .env.test .env": "ask",
        "cat .env.test; printenv": "ask",
    }
    assert {line: policy.engine().decide(call(line)).verdict for line in expected} == expected
