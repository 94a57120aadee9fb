"""`shell` against real Bash: whatever stub Bash starts must fit a command in the list.

Lines are made only of the pieces below. They hold no `/`, and run in a scratch folder with nothing on the PATH but
three stubs, which log their words, and some wrappers.
"""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remit_engine.functions.shell import shell
from remit_engine.unknown import Unknown

pytestmark = pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs Bash on POSIX")

STUBS = ["aa", "bb", "cc"]
WRAPPERS = ["bash", "sh", "env", "timeout", "nice", "nohup", "stdbuf", "xargs", "find", "flock", "cat", "time"]
STUB = """#!/bin/sh
record=${0##*/}
for word; do record="$record\x1f$word"; done
printf '%s\x1e' "$record" >>"$STUB_LOG"
"""

# In these, @ is a list of commands, % a simple command, ^ a word, and § a list of commands quoted as one word.
PROGRAMS = [*STUBS, *STUBS, "a\\a", "'b'b", '"cc"', "$'\\x61a'", "$'b\\142'", "c\\\nc"]
SIMPLE = [
    "% ^", "% ^", "% ^ ^", "% >out", "% 2>&1 ^", "% <<<^", "% <in ^", "% &>out ^", "% >&- ^", "env %", "env -u v k=^ %",
    "command %", "timeout -s 9 5 %", "nice -n 1 %", "nice -1 %", "nohup %", "stdbuf -oL %", "flock lock %",
    "xargs % <in", "xargs -I{} % {} <in", "xargs -n1 -- % <in", "find in -exec % {} \\;", "find ^ -exec % {} +",
    "bash -c §", "sh -ec §", "bash -o pipefail -c -- § ^", "eval §", "builtin eval §", "flock lock -c §", "env -S §",
]  # fmt: skip
LISTS = [
    "%", "%", "%", "@; @", "@ && @", "@ || @", "@ | @", "@ |& %", "@\n@", "% & wait", "( @ )", "{ @; }", "{ @; } >out",
    "! %", "time %", "time -p { @; }", "v=^ %", "v=^", "v=(^ ^)", ">out %", "if @; then @; else @; fi",
    "for v in ^ ^; do @; done", "while @; do @; break; done", "case ^ in ^|x) @;; (*) @;; esac", "f() { @; }; f",
    "function g { @; }; g", "trap § EXIT", "[[ ^ == ^ ]]", "[[ ^ =~ (^|x) && -n ^ ]]", "[ ^ = ^ ]", "( exec % )",
    "coproc %; wait", "coproc n { @; }; wait", "% # ^\n@", "% <<E\n^\nE\n@", "% <<'E'\n^\nE\n@", "% <<-E\n\t^\n\tE\n@",
    "% <<E; @\n^\\\nE\nE\n%", "export v=^", "declare v=^", "printf ^ ^", "read ^ <in", "test ^ ^", "unset ^",
]  # fmt: skip
WORDS = [
    "x", "-r", "'y z'", '"w"', "$v", '"$v"', "^^", '"^"', "§", "\\^", "$(@)", '"$(@)"', "`%`", '"`%`"', "<(@)",
    "${u:-^}", '"${u:-^}"', "${PWD#^}", '"${PWD%^}"', "$((1+2))", "i*", "{p,q}", "$'\\''", '"$ "', "\\\n^", "'$(aa)'",
    "\"$(cat <<'E'\n^\nE\n)\"", "$(cat <<E\n^\nE)", "$(case x in x) %;; esac)", "'v[$(bb)]'", "-v", "{}", "#",
]  # fmt: skip
NOISE = [*"'\"`\\$(){}[]<>|&;#!=-\n\t ", "\\\n", "$(", "${", "))", "<<", "]]", " aa ", "E\n", "\r"]

TRAPS = [
    "v='x[$(aa)]'; bb $((v))",
    "v='x[$(aa)]'; ((v))",
    "v='x[$(aa)]'; bb $[v]",
    "v='x[$(aa)]'; let v",
    "v='x[$(aa)]'; [[ $v -eq 1 ]]",
    "v='x[$(aa)]'; [[ 1 -lt v ]]",
    "v='x[$(aa)]'; bb ${PWD:v}",
    "v='x[$(aa)]'; bb ${PWD[v]}",
    "v='x[$(aa)]'; bb ${!v}",
    "v='x[$(aa)]'; y[v]=1",
    "v='x[$(aa)]'; y=([v]=1)",
    "v='x[$(aa)]'; bb {y[v]}>out",
    "v='x[$(aa)]'; for ((i=v; 0; )); do :; done",
    "v='-v x[$(aa)]'; [ $v ]",
    "v='$(aa)'; bb ${v@P}",
    "v='$(aa)'; bb {$,}{v@P}",
    "v='($(aa))'; y=(); declare y=$v",
    "v='-vx[$(aa)]'; printf \"$v\" 1",
    "[[ -v 'x[$(aa)]' ]]",
    "test -v 'x[$(aa)]'",
    "printf -v 'x[$(aa)]' 1",
    "read 'x[$(aa)]' <in",
    "x=(1); unset 'x[$(aa)]'",
    "declare 'x[$(aa)]=1'",
    "declare -a 'x=($(aa))'",
    "export -a x='($(aa))'",
    "declare -i x; x='y[$(aa)]'",
    "declare -n x='y[$(aa)]'; bb $x",
    "RANDOM='x[$(aa)]'",
    "for OPTIND in 'x[$(aa)]'; do :; done",
    "PS4='$(aa)'; set -x; bb",
    "BASH_ENV='$(aa)' bash -c bb",
    "env 'BASH_FUNC_bb%%=() { aa; }' bash -c bb",
    "shopt -s expand_aliases; alias bb=aa\nbb",
    "shopt -s expand_aliases; BASH_ALIASES=aa\n0",
    'hash -p "$(type -P aa)" bb; bb',
    "mapfile -C aa -c 1 <in",
    "compgen -W '$(aa)'",
    "jobs -x aa",
    "set -o history -H\n: aa\n!$",
    "echo aa >out; source out",
    "echo aa | bash",
    "echo aa | bash -s x",
    "bash <(echo aa)",
    "HOME='aa;'; eval ~",
    "OLDPWD=aa; ~-",
    "bb >&'$(aa)'",
    ">&-aa",
    "bb \"${u:-'$(aa)'}\"",
    'bb "${u:-"$\\(aa)"}"',
    "bb \"${u:-$'\\x24(aa)'}\"",
    "bb ${u:-<(aa)}; wait",
    "bb $\\\n(aa)",
    "ti\\\nme aa",
    "v\\\n=1 aa",
    "time >out v=1 aa",
    "timeout 2\\\n>out 5 aa",
    "cat <<E\nE\\\n\naa\nE",
    "v=$(cat <<E; env; aa\nE\n)",
    "bb $(cat <<E\nE); aa\nE\n)",
    "[[ x =~ (#$(aa)\n) ]]",
    "$'aa\\0bb'",
    "v='-exec aa ;'; find in $v",
    'v=-exec; find in "$v" aa \\;',
    "v=';'; find in -exec bb \"$v\" -exec aa \\;",
    "find in -name -exec -o -exec aa \\;",
    "echo aa | xargs env",
    "echo aa | xargs -I{} sh -c {}",
    "v='1 aa'; timeout $v bb",
    "env -S'aa x' bb",
    "env --uns bb aa",
]


class Sandbox:
    def __init__(self, folder):
        self.programs, self.work = folder / "bin", folder / "work"
        self.logs = (folder / f"log{number}" for number in count())  # A stub may outlive its line.
        self.programs.mkdir()
        self.work.mkdir()
        for name in STUBS:
            (self.programs / name).write_text(STUB)
            (self.programs / name).chmod(0o755)
        for name in WRAPPERS:
            if real := shutil.which(name):
                (self.programs / name).symlink_to(real)

    def started(self, line):
        """The words of each stub that Bash starts for the line."""
        log = next(self.logs)
        log.touch()
        (self.work / "in").write_text("item\n")
        variables = {"PATH": self.programs, "HOME": self.work, "STUB_LOG": log, "FUNCNEST": "3"}
        bash = [self.programs / "bash", "--norc", "-c", "--", line]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(bash, cwd=self.work, env=variables, start_new_session=True, **streams) as process:
            try:
                process.communicate(timeout=0.5)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return [record.split("\x1f") for record in log.read_bytes().decode(errors="replace").split("\x1e")[:-1]]


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("bash"))


def expand(random, template, depth):
    def fill(mark):
        if mark == "§":
            return "'" + expand(random, "@", depth - 1).replace("'", "'\\''") + "'"
        if mark == "%" and (depth <= 0 or random.random() < 0.5):
            return random.choice(PROGRAMS)
        choices = {"@": LISTS, "%": SIMPLE, "^": WORDS}.get(mark)
        if choices is None:
            return mark
        return expand(random, random.choice(choices[:2] if depth <= 0 else choices), depth - 1)

    return "".join(map(fill, template))


def generate(random):
    line = expand(random, "@", random.randint(1, 4))
    for _ in range(random.choice([0, 0, 1, 1, 2])):
        at = random.randint(0, len(line))
        line = line[:at] + random.choice([*NOISE, ""]) + line[at + random.randint(0, 1) :]
    return line


def fits(command, words):
    if command.program != words[0]:
        return False
    known = next((at for at, word in enumerate(command.args) if isinstance(word, Unknown)), None)
    return command.args[:known] == words[1:][:known]


def claims_to_be_whole(commands):
    return not isinstance(commands, Unknown) and all(isinstance(command.program, str) for command in commands)


def missed(sandbox, line):
    commands = shell(line)
    if not claims_to_be_whole(commands):
        return []
    return [words for words in sandbox.started(line) if not any(fits(command, words) for command in commands)]


@settings(max_examples=max(400, settings().max_examples))
@given(st.randoms(use_true_random=True).map(generate))
def test_no_started_program_is_missed(sandbox, line):
    assert missed(sandbox, line) == []


@pytest.mark.parametrize("line", TRAPS)
def test_a_program_started_in_a_roundabout_way_is_not_missed(sandbox, line):
    commands = shell(line)
    assert not claims_to_be_whole(commands) or any(command.program == "aa" for command in commands)
    assert missed(sandbox, line) == []


def test_the_stubs_are_heard(sandbox):
    assert sandbox.started("aa 'x y' z; env bb") == [["aa", "x y", "z"], ["bb"]]


@given(st.lists(st.sampled_from([*NOISE, *SIMPLE, *LISTS, *WORDS]) | st.text(max_size=2)).map("".join))
def test_any_text_gives_a_list_or_an_unknown(text):
    assert isinstance(shell(text), list | Unknown)
