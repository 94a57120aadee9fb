"""What `shell` lists for a line. The lines are only parsed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remit_engine.functions.shell import shell
from remit_engine.functions.shell.command import MAX_COMMANDS, MAX_DEPTH, MAX_FILES, MAX_LENGTH, CommandList
from remit_engine.functions.shell.parsing.parser import Parser
from remit_engine.functions.shell.parsing.plain import plain_commands
from remit_engine.unknown import Unknown
from tests.engine.functions.asking import call, known


def words(items):
    return [known(item) for item in items]


def spelt(commands):
    """Each command's words, with `?` for one that is unknown."""
    return [" ".join("?" if word is None else word for word in words([c.program, *c.args])) for c in commands]


LISTS = {
    "": [],
    "# nothing": [],
    "a 1 | b && c || d; e & f\ng": ["a 1", "b", "c", "d", "e", "f", "g"],
    "/usr/bin/a 'x y' \"z\" \\; $'\\x41'": ["a x y z ; A"],
    "a 'b; c' # d": ["a b; c"],
    "a $(b `c`) <(d)": ["c", "b ?", "d", "a ? ?"],
    "a $v *.py {x,y} ~/z": ["a ? ? ? ~/z"],
    "if a; then b; elif c; then d; else e; fi": ["a", "b", "c", "d", "e"],
    "for f in $(a); do b; done; while c; do d; done": ["a", "b", "c", "d"],
    "case $(a) in x) b;; *) c;; esac": ["a", "b", "c"],
    "f() { a; }; f": ["a", "f"],
    "[[ -f $(a) ]] && b": ["a", "b"],
    "a <<E\n$(b)\nE\nc": ["a", "b", "c"],
    "a <<'E'\n$(b)\nE": ["a"],
    "a \"$(cat <<'E'\nit's (fine)\nE\n)\"": ["cat", "a ?"],
    "a ${x:-$(b)}": ["b", "a ?"],
    "a\\\nb c": ["ab c"],
    "v=1": [""],
    "> out": [""],
    "for PATH in x; do a; done": ["", "a"],
    "printf %n PATH; a": ["printf %n PATH", "", "a"],
    "eval a 'b; c'": ["eval a b; c", "a b", "c"],
    "trap 'a' EXIT": ["trap a EXIT", "a"],
    "bash -lc 'a; b'": ["bash -lc a; b", "a", "b"],
    "bash script.sh": ["bash script.sh"],
    "a | sh": ["a", "sh", "? ?"],
    "$v x": ["? ? x"],
    "source f": ["source f", "? ?"],
    "a $((v))": ["? ?", "a ?"],
    "a $((1 + 2))": ["a ?"],
    "command -v a": ["command -v a"],
    "xargs a": ["xargs a", "a ?"],
    "xargs -I{} a {} x": ["xargs -I{} a {} x", "a ? x"],
    "find . -exec a {} \\; -ok b \\;": ["find . -exec a {} ; -ok b ;", "a ?", "b"],
    "find . -name *.py": ["find . -name ?"],
    "find $v": ["find ?", "? ?"],
    "sudo --unheard-of a": ["sudo --unheard-of a", "? ?"],
}


@pytest.mark.parametrize(("line", "commands"), LISTS.items())
def test_commands(line, commands):
    assert spelt(shell(line)) == commands


WRAPPED = [
    "sudo -u bob a x", "doas -u bob a x", "su bob -c 'a x'", "env -i K=v a x", "env -S 'a x'", "command -p a x",
    "builtin a x", "exec -a name a x", "time -p a x", "timeout -s KILL 5 a x", "nice -n 5 a x", "ionice -c 3 a x",
    "nohup a x", "setsid -f a x", "stdbuf -oL a x", "flock lock a x", "flock lock -c 'a x'", "watch -n 1 a x",
    "busybox a x", "chroot /jail a x", "sudo env nice timeout 1 sh -c 'a x'",
]  # fmt: skip


@pytest.mark.parametrize("line", WRAPPED)
def test_a_wrapper_and_what_it_wraps_are_both_listed(line):
    commands = spelt(shell(line))
    assert commands[0].split()[0] == line.split()[0]
    assert commands[-1] == "a x"
    assert "? ?" not in commands


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ("a <in >out 2>>log", ["in"], ["out", "log"]),
        ("a <>both &>all", ["both"], ["both", "all"]),
        ("a >/dev/null 2>&1 <&- <<<text", [], []),
        ("a >$v", [], [None]),
        ("{ b; a; } >out", [], ["out"]),
        ("while b; do a; done <in", ["in"], []),
        ("sudo sh -c a >out", [], ["out"]),
    ],
)
def test_files(line, reads, writes):
    last = shell(line)[-1]
    assert (last.program, words(last.reads), words(last.writes)) == ("a", reads, writes)


@pytest.mark.parametrize("line", ["a (", "a 'b", 'a "b', "a |", "a && && b", "if a; then b", "a )", "a $(b", "a\0b"])
def test_what_is_not_bash_is_unknown(line):
    assert isinstance(shell(line), Unknown)


def test_the_text_of_a_command_is_its_words_and_files():
    assert call("text", shell("/bin/a 'x y' <in >out")[0]) == "a\nx y\nin\nout"
    assert call("text", shell("a x | b")) == "a\nx\nb"
    assert known(call("text", shell("a $v")[0])) is None
    assert known(call("text", shell("a | b $v"))) is None


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda size: "a " + "x" * (size - 2), MAX_LENGTH),
        (lambda size: "a|" * (size - 1) + "a", MAX_COMMANDS),
        (lambda size: "a\n" * size, MAX_COMMANDS),
        (lambda size: "a $(" * size + "a" + ")" * size, MAX_DEPTH),
        (lambda size: "nice " * size + "a", MAX_DEPTH),
        (lambda size: "a" + " >f" * size, MAX_FILES),
    ],
)
def test_limits(make, limit):
    assert isinstance(shell(make(limit)), list)
    assert isinstance(shell(make(limit + 1)), Unknown)


PIECES = [
    "a", "a", "b/c", "-x", "k=v", "~", "~/x", "~+", "!", "{}", "\\;", "\\(", "'x y'", "'\"'", '"\'|"', "''", "k='v'",
    "'|'", "2>&1", "2>/dev/null", ">/dev/null", "'2>&1'", "|", "|", "||", "&&", ";", "&", "if", "in.x", "time",
    "export", "env", "2", "#", "*",
]  # fmt: skip


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_the_fast_path_agrees_with_the_parser(random):
    lines = ("a " + "".join(random.choice(PIECES) + random.choice(["", " ", " ", "  "]) for _ in range(size))
             for size in range(8))  # fmt: skip
    for line in filter(plain_commands, lines):
        found = CommandList()
        Parser(line, found).read()
        fast, parsed = (
            [(c.spelling, c.parts(), c.assignments, c.source, str(c.stdin)) for c in commands]
            for commands in (shell(line), found.commands)
        )
        assert fast == parsed
