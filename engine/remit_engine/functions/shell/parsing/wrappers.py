"""The programs that run another: which of their words are that command, or are a script.

The tables of options join those of GNU and BSD. One that is left out hides the command (see `getopt`).
"""

from __future__ import annotations

from collections.abc import Sequence

from remit_engine.functions.shell.command import DynamicWord, Word, start_of
from remit_engine.functions.shell.parsing.builtins import changes_reading
from remit_engine.functions.shell.parsing.find import FOUND_FILE, fill_in, find
from remit_engine.functions.shell.parsing.getopt import ParsedOptions, Reader, with_options
from remit_engine.functions.shell.parsing.nested import HIDDEN, Actions, Inspector, Runs, Script, Sets, hides, script_of
from remit_engine.functions.shell.regex import regex

# Dash, which is often `sh`, reads these otherwise than Bash does: in it, `[[ a || b ]]` and `a &>f b` run b.
_BASH_ONLY = regex(r"""\[\[[ \t\n(]|\(\(|&>|\$['"]|\\\n|[0-9]{2}[<>]|\}[<>]|\bfunction\b|\bselect\b""")
_STREAM = regex(r"(?:^|/)(?:stdin|stdout|stderr|fd|proc|dev|[0-9]+)(?:/|\Z)")
_SHELL_FLAGS = ("--login", "--noprofile", "--norc", "--posix", "--restricted", "--verbose", "--noediting")
_UNQUOTED_WORDS = regex(r"[A-Za-z0-9_./][A-Za-z0-9_ ./=:,@%+-]*")
_INERT = regex(r"[\w./=:,@%+-]+")
_DIGITS = " ".join("0123456789")


def _wraps(*, operands: int = 0, idle: str = "", or_shell: bool = False) -> Reader:
    """The command follows so many operands. With an `idle` option there is none; `or_shell` starts one by default."""

    def read(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
        if any(option in given for option in idle):
            return
        if any(isinstance(word, DynamicWord) and not word.single for word in rest[:operands]):
            yield HIDDEN
        elif rest[operands:]:
            yield Runs(rest[operands:])
        elif or_shell:
            yield HIDDEN

    return read


def _after_assignments(words: Sequence[Word]) -> Actions:
    for index, word in enumerate(words):
        name, equals, _ = start_of(word).partition("=")
        if not equals or (isinstance(word, DynamicWord) and not word.single):
            yield Runs(words[index:], words[:index])
            return
        yield Sets(name)


def _env(_: ParsedOptions, rest: Sequence[Word]) -> Actions:
    yield from _after_assignments(rest[1:] if rest and rest[0] == "-" else rest)


_env_options = with_options("i,ignore-environment 0,null v,debug u,unset= C,chdir=", _env)


def _env_splitting(words: Sequence[Word]) -> Actions:
    """`env -S` has a quoting of its own, so it is followed only where it splits plain words."""
    if len(words) > 1 and words[0] == "-S" and isinstance(words[1], str) and _UNQUOTED_WORDS.fullmatch(words[1]):
        words = [*words[1].split(), *words[2:]]
    return _env_options(words)


def _time(_: ParsedOptions, rest: Sequence[Word]) -> Actions:
    """As a keyword, it may be followed by a redirection and then assignments."""
    if rest and "[" in start_of(rest[0]):
        yield HIDDEN
    yield from _after_assignments(rest)


def _sudo(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    if "e" in given or "l" in given:
        return
    through_shell = "s" in given or "i" in given
    if through_shell and not (rest and all(isinstance(word, str) and _INERT.fullmatch(word) for word in rest)):
        yield HIDDEN
    # Options may follow its assignments.
    for action in _after_assignments(rest):
        yield HIDDEN if isinstance(action, Runs) and start_of(action.words[0]).startswith("-") else action


def _su(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    """Words after the user's name go to the shell, where they could be another `-c`."""
    if "c" not in given or "s" in given or len([word for word in rest if word != "-"]) > 1:
        yield HIDDEN
    if "c" in given:
        yield from _posix_script([given["c"]])


def _flock(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    if len(rest) > 2 and rest[1] in ("-c", "--command") and isinstance(rest[0], str):
        yield from _posix_script(rest[2:3])
    else:
        yield from _wraps(operands=1)(given, rest)


def _watch(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    yield from _wraps()(given, rest) if "x" in given else _posix_script(rest)


def _xargs(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    words = list(rest) or ["echo"]
    marks = [given[option] or "{}" for option in "IiJ" if option in given]
    for mark in marks:
        if not isinstance(mark, str):
            yield HIDDEN
            return
        words = fill_in(words, mark, DynamicWord(single="J" not in given))
    # A count given after `-I` cancels it.
    adds = not marks or any(option in given for option in "JLln")
    yield Runs([*words, DynamicWord(written=FOUND_FILE)] if adds else words)


def _posix_script(words: Sequence[Word]) -> Actions:
    script = script_of(words)
    if isinstance(script, Script) and _BASH_ONLY.search(script.text):
        yield HIDDEN
    yield script


def _shell(*, bash: bool) -> Inspector:
    def inspect(words: Sequence[Word]) -> Actions:
        if list(words) in (["--version"], ["--help"]):
            return
        letters, rest = _shell_options(words)
        if letters is None or not rest or "i" in letters or "s" in letters:
            yield HIDDEN
        if letters is None or not rest:
            return
        if "c" in letters:
            yield from [script_of(rest[:1])] if bash else _posix_script(rest[:1])
        elif not isinstance(rest[0], str) or _STREAM.search(rest[0]):
            yield HIDDEN

    return inspect


def _shell_options(words: Sequence[Word]) -> tuple[set[str] | None, Sequence[Word]]:
    """The letters of a shell's options, or None if they cannot be followed, and the words after them."""
    letters: set[str] = set()
    at = 0
    while at < len(words) and isinstance(word := words[at], str) and word.startswith(("-", "+")):
        at += 1
        if word in ("-", "--"):
            break
        if word in _SHELL_FLAGS:
            continue
        values = words[at : at + word.lower().count("o")]
        if not word[1:].isalpha() or any(map(changes_reading, [word, *values])):
            return None, ()
        letters.update(word)
        at += len(values)
    return letters, words[at:]


_sh = _shell(bash=False)


def _other_shell(words: Sequence[Word]) -> Actions:
    """Its script is read as Bash for what that shows, but its own language has more ways to run a command."""
    actions = list(_sh(words))
    yield from actions
    if any(isinstance(action, Script) for action in actions):
        yield HIDDEN


_plain = with_options("", _wraps())

WRAPPERS: dict[str, Inspector] = {
    "sudo": with_options(
        "A,askpass b,background B,bell E preserve-env? e,edit H,set-home i,login K,remove-timestamp k,reset-timestamp "
        "l,list n,non-interactive N,no-update P,preserve-groups S,stdin s,shell V v,validate C,close-from= D,chdir= "
        "g,group= p,prompt= R,chroot= r,role= T,command-timeout= t,type= U,other-user= u,user=",
        _sudo,
    ),
    "doas": with_options("L n s a= u=", _sudo),
    "su": with_options(
        "l,login f,fast m,p,preserve-environment P,pty c,command,session-command= s,shell= g,group= G,supp-group=",
        _su,
        anywhere=True,
    ),
    "env": _env_splitting,
    "command": with_options("p v V", _wraps(idle="vV")),
    "exec": with_options("c l a=", _wraps()),
    "time": with_options("p,portability a,append v,verbose q,quiet l h f,format= o,output=", _time),
    "nice": with_options(f"n,adjustment= {_DIGITS}", _wraps()),
    "ionice": with_options("t,ignore c,class= n,classdata= p,pid= P,pgid= u,uid=", _wraps(idle="pPu")),
    "setsid": with_options("c,ctty f,fork w,wait", _wraps()),
    "stdbuf": with_options("i,input= o,output= e,error=", _wraps()),
    "chroot": with_options("skip-chdir userspec= groups=", _wraps(operands=1, or_shell=True)),
    "taskset": with_options("a,all-tasks c,cpu-list p,pid", _wraps(operands=1, idle="p")),
    "pkexec": with_options("keep-cwd disable-internal-agent u,user=", _wraps(or_shell=True)),
    "caffeinate": with_options("d i m s u t= w=", _wraps()),
    "strace": with_options("c C f q r t T v x y e= p= s= u=", _wraps()),
    "flock": with_options(
        "s,shared x,e,exclusive u,unlock n,nb,nonblock o,close F,no-fork verbose w,wait,timeout= E,conflict-exit-code=",
        _flock,
    ),
    "watch": with_options(
        "b,beep c,color C,no-color e,errexit g,chgexit p,precise r,no-rerun t,no-title w,no-wrap x,exec "
        "d,differences? n,interval= q,equexit=",
        _watch,
    ),
    "xargs": with_options(
        "0,null o,open-tty p,interactive r,no-run-if-empty t,verbose x,exit e,eof? i,replace? l,max-lines? a,arg-file= "
        "d,delimiter= E= I= J= L= n,max-args= P,max-procs= R= s,max-chars= S=",
        _xargs,
    ),
    "find": find,
    **dict.fromkeys(
        ("timeout", "gtimeout"),
        with_options("f,foreground p,preserve-status v,verbose k,kill-after= s,signal=", _wraps(operands=1)),
    ),
    **dict.fromkeys(("builtin", "nohup", "busybox", "toybox", "unbuffer"), _plain),
    **dict.fromkeys(("bash", "rbash"), _shell(bash=True)),
    **dict.fromkeys(("sh", "dash", "ash"), _sh),
    **dict.fromkeys(("zsh", "ksh", "mksh", "fish", "csh", "tcsh"), _other_shell),
    **dict.fromkeys(("parallel", "script", "runuser", "sg", "nsenter", "unshare", "chrt", "at", "batch"), hides),
}
