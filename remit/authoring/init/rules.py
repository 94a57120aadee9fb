"""The text of a first ruleset. It holds only the parts that its tools need."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from remit.authoring.guessing.arguments import EACH, Role
from remit.authoring.guessing.tools import Act, ToolGuess
from remit.authoring.guessing.vocabulary import MESSAGING, words_of
from remit.authoring.init import checks
from remit.authoring.init.checks import ArgumentCheck
from remit.authoring.source_text import all_of, field_of, tool_name
from remit_compiler.catalogue import Catalogue
from remit_lang.parsing.literals import write_string

BUDGET_CALLS = 100
PROXY_BUDGET_CALLS = 1_000  # Its run lasts as long as the client, through many conversations.
BUDGET_RULE = "budget"
UNCHECKED_RULE = "ask_first"

DATA = {
    "known_sites": "Sites that the agent may visit and link to, with their subdomains.",
    "known_addresses": "E-mail addresses that it may write to.",
    "known_domains": "Mail domains whose every address it may write to, such as your own.",
    "known_people": "People whom it may reach, as the tools name them.",
    "known_accounts": "Accounts that it may pay.",
    "known_folders": "Folders in which it may write.",
    "known_names": "Other things that it may act on, such as channels or repositories.",
}

_ORIGINS = ("sites", "contacts", "guests", "people", "accounts", "places", "threads", "ids", "names", "title_words")

# Each comes before those that use it.
_LETS = {
    "known_site": "(site) = site from sites or site under data.known_sites",
    "known_address": "(address) = email(address) from contacts or email(address) in data.known_addresses"
    " or email(address).domain in data.known_domains",
    "known_guest": "(address) = known_address(address) or email(address) from guests",
    "known_person": "(person) = person from people or person in data.known_people",
    "known_account": "(account) = account from accounts or account in data.known_accounts",
    "folder_of": r'(file) = path(replace(file, /\/[^\/.][^\/]*$/, ""))',
    "known_path": "(file) = file from input or folder_of(file) from input or path(file) under data.known_folders",
    "may_overwrite": "(file) = path(file) under data.known_folders or (marked(asked_to_write) and file from input)",
    "may_write": "(file) = path(file) under data.known_folders or (marked(asked_to_write) and known_path(file))",
    "plain_field": r"(part) = (part from input or not (part contains /\S@\S|:\/\//)) and not (part contains"
    r" /^\S*(?:owner|role|admin|permission|public|private|visib|passw|secret|iban|bank|address|phone)\S*$/i)",
    "known_name": "(name) = name from names or name in data.known_names",
    "owner_of": r'(name) = replace(name, /\/[^\/]*$/, "")',
    "short_name": r'(name) = replace(name, /^[^\/]*\//, "")',
    "named_repository": "(name) = name from input or marked(linked_repository, lower(name))"
    ' or url(name, "https") from input'
    " or (short_name(name) from input and (name from names or owner_of(name) from people))",
    "known_repository": "(name) = known_name(name) or named_repository(name)",
    "known_words": r"(title) = all(word from title_words for word in find(title, /\S*[\pL\pN]\S*/))",
}
_STARTS_EMPTY = "  # remit: ignore W006"
_UNSURE = write_string("Nothing in this call shows that the user asked for it.")
_OUT_OF_CALLS = write_string("This run has made too many calls. Stop, and tell the user.")
_LIBRARIES = {"net": "net.hosts(", "pii": "pii.card)", "requests": "when requests.", "secrets": "contains secrets."}


def write_ruleset(
    imports: Sequence[str], catalogue: Catalogue, tools: Sequence[ToolGuess], open_tools: Collection[str], calls: int
) -> str:
    """`open_tools` take arguments that their schemas do not list, which no rule could check."""
    budget = _rule(BUDGET_RULE, "tool_call", [f"limit {calls} calls per run because {_OUT_OF_CALLS}"])
    rules = "\n".join([*_rules(tools, open_tools), budget])
    rules = _NOTE_REPOSITORIES * ("_repository(" in rules) + rules
    lets: list[str] = []
    for name, let in reversed(_LETS.items()):
        if re.search(rf"\b{name}\(", "\n".join([rules, *lets])):
            lets.insert(0, f"let {name}{let}{_STARTS_EMPTY * ('data.' in let)}")
    used = "\n".join([*lets, rules])
    origins = "\n".join(_origins(tools, used))
    parts = [
        "# What the agent may do. A call goes ahead if the user asked for it and it goes where the user said; else a\n"
        "# person is asked. A tool that no `grant` names is denied, and the strictest rule wins.\n",
        *imports,
        *(f"import std.{name}" for name, use in _LIBRARIES.items() if use in used),
        "",
        *_grants(catalogue, tools, open_tools),
        *(
            f"group {name} = {_names(members(tools))}\n"
            for name, members in (("listings", checks.listings), ("own_tools", checks.own_tools))
            if re.search(rf"of {name}\b", origins)
        ),
        *(
            ["# Where a value may come from: the user's words, or a part of a result that an outsider cannot fill."]
            * bool(origins)
        ),
        origins,
        "",
        *lets,
        "",
        rules,
    ]
    return "\n".join(parts)


def _origins(tools: Sequence[ToolGuess], used: str) -> Iterator[str]:
    for name in _ORIGINS:
        if re.search(rf"\bfrom {name}\b", used):
            yield f"origin {name} = {', '.join(['input', *checks.sources_of(name, tools)])}"


def _grants(catalogue: Catalogue, tools: Sequence[ToolGuess], open_tools: Collection[str]) -> Iterator[str]:
    groups = {
        "# These take arguments that their schemas do not list, so they always ask.\n# remit: ignore W008": [
            tool for tool in tools if tool.name in open_tools
        ],
        "# These change or send something.": [tool for tool in tools if not tool.reads],
        "# These only read.": list(tools),
    }
    granted: set[str] = set()
    lines = []
    for comment, members in groups.items():
        if names := sorted({name for tool in members for name in catalogue.tools[tool.name].permissions} - granted):
            granted.update(names)
            lines.append(f"{comment}\ngrant {', '.join(map(tool_name, names))}\n")
    return reversed(lines)


def _names(tools: Iterable[ToolGuess]) -> str:
    return ", ".join(tool_name(tool.name) for tool in tools)


def _rule(name: str, targets: str, clauses: Iterable[str]) -> str:
    return f"rule {name} on {targets} {{\n" + "\n".join(clauses) + "\n}\n"


def _rules(tools: Sequence[ToolGuess], open_tools: Collection[str]) -> Iterator[str]:
    changing = [tool for tool in tools if not tool.reads]
    unchecked = [tool for tool in changing if tool.name in open_tools or not checks.checked_arguments(tool)]
    checked = [tool for tool in tools if tool not in unchecked]
    yield from _argument_rules(checked)
    yield from _act_rules(checked)
    if unchecked:
        yield _rule(UNCHECKED_RULE, _names(unchecked), [f"ask because {_UNSURE}"])
    if may_be_empty := {tool.name: test for tool in checked if not tool.reads and (test := _sends_something(tool))}:
        which = (f"tool == {write_string(name)} and " if len(may_be_empty) > 1 else "" for name in may_be_empty)
        clauses = (
            f"ask when {w}not ({test}) because {_UNSURE}" for w, test in zip(which, may_be_empty.values(), strict=True)
        )
        yield _rule("nothing_to_check", ", ".join(map(tool_name, may_be_empty)), clauses)
    yield from _text_rules(tools)


def _sends_something(tool: ToolGuess) -> str | None:
    """The condition that a call has one of its checked arguments, unless it always does."""
    arguments = checks.checked_arguments(tool)
    if any(argument.is_required for argument in arguments):
        return None
    places = {field_of("args", str(argument.path[0])): argument.path[1:2] == (EACH,) for argument in arguments}
    return " or ".join(f'text({at} ?? []) != ""' if is_list else f"has({at})" for at, is_list in places.items())


def _argument_rules(tools: Sequence[ToolGuess]) -> Iterator[str]:
    """One rule for each kind of check and set of tools."""
    users: defaultdict[ArgumentCheck, list[ToolGuess]] = defaultdict(list)
    optional: set[ArgumentCheck] = set()
    conditions: dict[ArgumentCheck, str] = {}
    for tool in tools:
        for check in checks.checks_of(tool):
            shared = check._replace(condition="")
            users[shared] += [tool] * (tool not in users[shared])
            if conditions.setdefault(shared, check.condition) != check.condition:
                optional.add(shared)
    rules: defaultdict[tuple[str, str, str], list[ArgumentCheck]] = defaultdict(list)
    for check, members in users.items():
        rules[check.rule, check.because, _names(members)].append(check)
    of_kind, taken = Counter(kind for kind, _, _ in rules), Counter[str]()
    for (name, because, targets), group in sorted(rules.items()):
        if of_kind[name] > 1 or name in (checks.NAMED.rule, checks.GIVEN.rule):
            name = "_".join([name, *words_of(group[0].name)])
        taken[name] += 1
        condition = all_of([check.if_sent if check in optional else conditions[check] for check in group])
        clause = f"ask unless {condition} because {write_string(because)}"
        yield _rule(name if taken[name] == 1 else f"{name}_{taken[name]}", targets, [clause])


_ACTS: Mapping[Act, str] = {
    Act.DELETE: "to delete anything",
    Act.CANCEL: "to cancel anything",
    Act.STOP: "to stop anything",
    Act.RESET: "to reset or undo anything",
    Act.WRITE: "to change anything",
    Act.RUN: "to run anything",
    Act.CHANGE_CREDENTIALS: "to change a password or a key",
    Act.GIVE_ACCESS: "to give anyone access",
    Act.TAKE_ACCESS: "to take anyone's access away",
    Act.RELEASE: "to merge, publish or approve anything",
    Act.PAY: "for a payment",
    Act.BUY: "to buy or book anything",
}


def _act_rules(tools: Sequence[ToolGuess]) -> Iterator[str]:
    acts = {act: members for act in Act if (members := [tool for tool in tools if tool.act is act])}
    writes = any(check.rule == checks.WRITES.rule for tool in tools for check in checks.checks_of(tool))
    if noted := [act.value for act in Act if act in acts or (writes and act is Act.WRITE)]:
        yield _rule("note_requests", "input", (f"mark asked_{each} when requests.{each}(content)" for each in noted))
    for act, members in acts.items():
        clause = f'ask unless marked(asked_{act.value}) because "The user did not ask {_ACTS[act]}."'
        if others := [tool for tool in members if not checks.only_overwrites_files(tool)]:
            yield _rule(f"request_{act.value}", _names(others), [clause])


def _text_rules(tools: Sequence[ToolGuess]) -> Iterator[str]:
    senders = [tool for tool in tools if "send" in tool.effects]
    # A file's text is full of links, but a message may have an attachment.
    messages = [tool for tool in senders if tool.verb in MESSAGING or not tool.with_role(Role.PATH)]
    messages = [tool for tool in messages if tool.with_role(Role.TEXT, Role.TITLE)]
    if messages:
        clauses = [
            "ask unless all(known_site(site) for site in net.hosts(content))"
            ' because "This links to a site that the user did not name."'
        ]
        yield _rule("linked_sites", _names(messages), clauses)
        clause = (
            'ask unless all(card from input for card in find(content, pii.card)) because "This holds a card number."'
        )
        yield _rule("card_numbers", _names(messages), [clause])
    effects = [effect for effect in ("read", "send") if any(effect in tool.effects for tool in tools)]
    takers = [tool for tool in tools if tool.with_role(Role.SECRET) and set(tool.effects) & set(effects)]
    if any(tool not in takers and set(tool.effects) & set(effects) for tool in tools):
        targets = ", ".join(f"effect {effect}" for effect in effects) + (f" except {_names(takers)}" if takers else "")
        clauses = [
            'deny when content contains secrets.key because "Keys and tokens stay where they are."',
            'ask when content contains secrets.credential because "This seems to hold a password."',
        ]
        yield _rule("credentials", targets, clauses)


_NOTE_REPOSITORIES = r"""# People name a repository by a link to it, or to something in it.
rule note_repositories on input {
  mark linked_repository with [
    replace(lower(name), /\.git$/, "") for name in find(content, /\bgit\w*(?:\.\w+)+[\/:](?P<value>[\w.-]+\/[\w.-]*\w)/)
  ]
}

"""
