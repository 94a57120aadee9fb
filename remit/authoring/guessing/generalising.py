"""The wider thing that a value is an example of: its mail domain, site, folder or sub-command.

Each is `None` where trusting the wider thing would trust strangers, or a whole machine.
"""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Any

from remit.authoring.guessing import vocabulary
from remit_engine import Expressions, Node, Unknown, kinds, read_as

# Anyone can get an address at these, under any ending: `yahoo.com`, `yahoo.co.uk`.
_MAIL_PROVIDERS = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|mac|proton|protonmail|pm|gmx|web|mail|email"
    r"|zoho|yandex|fastmail|hey|tuta|tutanota|qq|163|126|sina|foxmail|naver|daum|orange|free|libero|t-online|comcast"
    r"|mailinator|duck)(?:\.\w{2,3}){1,2}"
)
# Anyone can publish at these, or read what is sent there.
_OPEN_SITES = re.compile(
    r"(?:www\.)?(?:bit\.ly|t\.co|tinyurl\.com|goo\.gl|is\.gd|pastebin\.com|paste\.ee|webhook\.site|requestbin\.com"
    r"|pipedream\.net|transfer\.sh|file\.io|0x0\.st|ngrok\.(?:io|app)|ngrok-free\.app|github\.io|pages\.dev|workers\.dev"
    r"|vercel\.app|netlify\.app|herokuapp\.com|forms\.gle|(?:docs\.|script\.|sites\.)?google\.com|hooks\.slack\.com"
    r"|discord\.com|api\.telegram\.org|(?:s3\.)?amazonaws\.com|storage\.googleapis\.com|\w+|(?:co|com|org|ac|gov)\.\w\w)"
)
_WIDE_FOLDER = re.compile(
    r"(?i)(?:[a-z]:|~|\.+)?(?:/(?:home|users)(?:/[^/]+)?|/root|/var|/opt|/(?:etc|usr|bin|sys|proc|dev|system|windows)\b.*)?/?"
)
_HIDDEN_FOLDER = re.compile(r"(?:^|/)\.")
_SUB_COMMAND = re.compile(r"[A-Za-z][A-Za-z0-9:_-]*")
_RUNNERS = frozenset({"npx", "bunx", "uvx", "pnpx"})
_NEEDS_ANOTHER_WORD = frozenset(
    {"git", "gh", "npm", "pnpm", "yarn", "bun", "docker", "kubectl", "cargo", "pip", "uv", "run", "exec", "compose"}
)


def mail_domain(address: str) -> str | None:
    email = read_as(kinds.EMAIL, address)
    domain = email if isinstance(email, Unknown) else email.domain
    return None if isinstance(domain, Unknown) or _MAIL_PROVIDERS.fullmatch(str(domain)) else str(domain)


def site(link: str) -> str | None:
    """A link may lack its scheme."""
    url = read_as(kinds.URL, link if "://" in link else f"https://{link}")
    host = url if isinstance(url, Unknown) else url.host
    return None if isinstance(host, Unknown) or not host or is_open_site(str(host)) else str(host)


def is_open_site(host: str) -> bool:
    return _OPEN_SITES.fullmatch(host) is not None


def folder(file: str) -> str | None:
    path = read_as(kinds.PATH, file)
    parent = "" if isinstance(path, Unknown) else str(path).replace("\\", "/").rpartition("/")[0]
    return None if is_wide_folder(parent) else parent


def is_wide_folder(name: str) -> bool:
    """Or a hidden one, which holds settings and keys."""
    return bool(_WIDE_FOLDER.fullmatch(name) or _HIDDEN_FOLDER.search(name) or "*" in name)


def commands_of(line: str) -> list[Any]:
    commands = Expressions([Node("constant", line, ()), Node("shell", None, [0])], {}).constant(1)
    return [] if isinstance(commands, Unknown) else list(commands)


def plain_words(command: Any) -> list[str]:
    """A command's program and the words after it, up to the first flag or unknown word."""
    words = (command.program, *command.args)
    return [*takewhile(lambda word: type(word) is str and re.fullmatch(r"[\w./:@][\w./:@+-]*", word), words)]


def sub_command(command: Any) -> list[str] | None:
    """Such as `npm install` or `npx prisma generate`. One that deletes is taken a line at a time."""
    words, length = [*takewhile(_SUB_COMMAND.fullmatch, plain_words(command))], 2
    while length <= len(words) and (words[length - 1] in _NEEDS_ANOTHER_WORD or words[length - 2] in _RUNNERS):
        length += 1
    return words[:length] if length <= len(words) and vocabulary.DELETING.isdisjoint(words) else None
