"""What the oracle keeps between events. It keeps everything, and works each answer out from the start."""

import math
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tests.model.values import DOUBT, doubt_in, lines

GONE = (-math.inf, None)


class Memory:
    """One mark or remembered name. Each key has a set of things that it may hold, as pairs of an expiry and a value."""

    def __init__(self):
        self.clear()

    def clear(self):
        self.listed, self.others = {}, {GONE}

    def read(self, key, now):
        """The value, `None` if there is none, or unknown."""
        return _agreed(self.listed.get(key, self.others), now)

    def read_all(self, now):
        return [_agreed(possible, now) for possible in (self.others, *self.listed.values())]

    def write(self, key, possible, sure):
        if doubt_in(key):
            self.listed = {key: before | possible for key, before in self.listed.items()}
            self.others = self.others | possible
        else:
            self.listed[key] = possible if sure else self.listed.get(key, self.others) | possible


def _agreed(possible, now):
    values = {value if now < expiry else None for expiry, value in possible}
    return values.pop() if len(values) == 1 else DOUBT


def in_window(window, entries, now):
    if window.kind == "run":
        return entries
    if window.kind == "sliding":
        return [entry for entry in entries if now - entry[0] < window.length.seconds]
    if window.kind == "fixed":
        opened, current = None, []
        for entry in [*entries, (now, 0)]:
            if opened is None or entry[0] - opened >= window.length.seconds:
                opened, current = entry[0], []
            current.append(entry)
        return current
    zone = ZoneInfo(window.zone.value) if window.zone else UTC
    period = lambda time: datetime.fromtimestamp(time, zone).timetuple()[: 3 if window.kind == "day" else 2]  # noqa: E731
    return [entry for entry in entries if period(entry[0]) == period(now)]


def words(text):
    return text.lower().split()


def mentions(texts, value):
    wanted = words(value)
    runs = (found[at : at + len(wanted)] for found in map(words, texts) for at in range(len(found)))
    return wanted in runs


def leaves(value):
    """The strings and numbers of a result, without its keys."""
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return lines(value)


def sent_texts(arguments):
    """All that a tool could give back of a call's arguments: each of them, and the pieces of each."""
    texts = lines(list(arguments.values()))
    return texts + [re.sub(r"[/\[\]]", " ", text) for text in texts]


def came_from(sightings, value, sources):
    """`sightings` are a run's, in order: a source or "sent", its texts, and whether those are all that it had."""
    if not any(map(str.isalnum, value)):
        return False
    found, was_sent = [], False
    for source, texts, is_whole in sightings:
        if source == "sent":
            was_sent = True if was_sent is True or mentions(texts, value) else was_sent if is_whole else DOUBT
        elif source in sources:
            if mentions(texts, value):
                found.append(True if source == "input" or was_sent is False else was_sent is DOUBT and DOUBT)
            if not is_whole:
                found.append(DOUBT)
    return True if any(each is True for each in found) else doubt_in(*found) or False
