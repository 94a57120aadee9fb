"""Notices: a webhook for each call that starts or stops waiting, and for each incident.

A notice is stored by the transaction that causes it, and deleted only once the receiver has taken it. So none is lost,
no decision waits for one, and one may come twice, under the same id. Any server of a store sends any of its notices.
"""

from __future__ import annotations

import base64
import binascii
import hmac
import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import Request

from remit.gate.clock import DAY, HOUR, SECOND, spell_time
from remit.gate.errors import Invalid, StoreError
from remit.gate.outbound import check_url, opener_for, retry_after
from remit.gate.records.content import encode
from remit.gate.records.model import Record
from remit.gate.records.status import Change, Incident, Status
from remit.gate.stores.sql.store import SqlStore
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.reports.terminal import safe
from remit.server.accounts.access import new_id
from remit.server.agents.model import names_of
from remit.server.http.problems import log
from remit_engine import Verdict

TIMEOUT_SECONDS = 4
POLL_SECONDS = 1.0
MAX_DELAY_SECONDS = 60
GIVE_UP_AFTER = 7 * DAY
MAX_EXCERPT_CHARACTERS = 600

_LEASE = 2 * TIMEOUT_SECONDS * SECOND  # No other server takes a batch for this long.
_BATCH = 20
_LOCK = "@notices"


class Topic(StrEnum):
    WAITING = "call.waiting"
    SETTLED = "call.settled"
    INCIDENT = "incident.opened"


class Notice(NamedTuple):
    position: int
    id: str
    created: int
    attempts: int
    body: str


def topics_of(change: Change, record: Record) -> list[Topic]:
    if change is Change.REOPENED:
        return [Topic.INCIDENT]
    if record.status is Status.PENDING:
        return [Topic.WAITING]
    opens_incident = record.verdict is Verdict.DENY and record.incident is Incident.OPEN
    return [Topic.SETTLED] * (change is Change.SETTLED) + [Topic.INCIDENT] * opens_incident


def read_secret(text: str) -> bytes:
    """A Standard Webhooks secret."""
    encoded = text.strip().removeprefix("whsec_")
    with suppress(binascii.Error, ValueError):
        if secret := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return secret
    raise Invalid('the secret for notices is "whsec_" and then Base64, as from: openssl rand -base64 32')


class Notifier:
    """A store's watcher. `console` is the server's URL as people reach it."""

    def __init__(self, store: SqlStore, url: str, console: str, secret: bytes | None = None) -> None:
        self._store, self._url, self._console, self._secret = store, url, console.rstrip("/"), secret
        self._opener = opener_for(check_url(url, "the URL for notices is like https://hooks.example.com/remit"))
        self._wake, self._stopped = threading.Event(), threading.Event()

    def before_commit(self, tx: SqlTransaction) -> None:
        for change, record in tx.changes:
            for topic in topics_of(change, record):
                id, agent = f"msg_{new_id()}", names_of(tx, [record.agent])[record.agent]
                body = _body(id, topic, record, agent, f"{self._console}/#/decisions/{record.id}", tx.now)
                sql = "INSERT INTO remit_notices (id, created, due, attempts, body) VALUES (?, ?, 0, 0, ?)"
                tx.execute(sql, (id, tx.now, json.dumps(body)))

    def after_commit(self, tx: SqlTransaction) -> None:
        if any(topics_of(*each) for each in tx.changes):
            self._wake.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_sending, name="remit-notices", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            self._wake.set()
            thread.join(TIMEOUT_SECONDS)

    def _keep_sending(self) -> None:
        while not self._stopped.is_set():
            self._wake.clear()
            try:
                batch = self._claim()
                rest = self._send(batch) if batch else None
            except Exception as error:
                log.error("notices could not be sent: %s", error, exc_info=not isinstance(error, StoreError))
                rest = POLL_SECONDS
            if rest is None:
                self._wake.wait(POLL_SECONDS)
            else:
                self._stopped.wait(rest)

    def _claim(self) -> list[Notice]:
        # One that is due far ahead was put off by a clock that had leapt.
        sql = "SELECT position, id, created, attempts, body FROM remit_notices WHERE due <= ? OR due > ?"
        with self._store.read() as tx:
            if tx.execute(f"{sql} LIMIT 1", (tx.now, tx.now + HOUR)).fetchone() is None:
                return []
        with self._store.write(_LOCK) as tx:
            rows = tx.execute(f"{sql} ORDER BY position LIMIT ?", (tx.now, tx.now + HOUR, _BATCH)).fetchall()
            _set_due(tx, batch := [Notice(*row) for row in rows], tx.now + _LEASE)
        return batch

    def _send(self, batch: list[Notice]) -> float:
        """Send them in order, until one fails or the lease runs low. Gives how long to leave the receiver alone."""
        deadline, sent, rest = time.monotonic() + TIMEOUT_SECONDS, 0, None
        while sent < len(batch) and time.monotonic() < deadline and not self._stopped.is_set():
            if (rest := self._post(batch[sent])) is not None:
                break
            sent += 1
        with self._store.write(_LOCK) as tx:
            done = batch[:sent]
            _set_due(tx, batch[sent:], 0)
            if rest is not None:
                failed = batch[sent]
                delay = min(2 ** min(failed.attempts, 16), MAX_DELAY_SECONDS) * SECOND
                sql = "UPDATE remit_notices SET attempts = attempts + 1, due = ? WHERE position = ?"
                tx.execute(sql, (tx.now + delay, failed.position))
                if failed.created < tx.now - GIVE_UP_AFTER and failed.attempts > 100:
                    log.error("the notice %s was given up after %d attempts", failed.id, failed.attempts)
                    done.append(failed)
            tx.connection.executemany(
                "DELETE FROM remit_notices WHERE id = ? AND position = ?", [(each.id, each.position) for each in done]
            )
        return rest or 0

    def _post(self, notice: Notice) -> float | None:
        """`None` if the receiver took it, and otherwise the seconds to wait before sending any other."""
        sent = str(int(time.time()))
        headers = {"Content-Type": "application/json", "webhook-id": notice.id, "webhook-timestamp": sent}
        if self._secret is not None:
            signature = hmac.digest(self._secret, f"{notice.id}.{sent}.{notice.body}".encode(), "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        try:
            self._opener.open(Request(self._url, notice.body.encode(), headers), timeout=TIMEOUT_SECONDS).close()
        except HTTPError as error:
            error.close()
            log.warning("a notice will be sent again: the receiver answered with status %d", error.code)
            return min(max(retry_after(error.headers.get("Retry-After")) or 0, POLL_SECONDS), 10 * MAX_DELAY_SECONDS)
        except (OSError, HTTPException, ValueError) as error:  # Its message may quote the URL, which is a secret.
            log.warning("a notice will be sent again: the receiver could not be reached (%s)", type(error).__name__)
            return POLL_SECONDS
        return None


def _set_due(tx: SqlTransaction, notices: Sequence[Notice], due: int) -> None:
    sql = "UPDATE remit_notices SET due = ? WHERE position = ?"
    tx.connection.executemany(sql, [(due, each.position) for each in notices])


def _body(id: str, topic: Topic, record: Record, agent: str, link: str, now: int) -> dict[str, Any]:
    """Standard Webhooks' `type`, `timestamp` and `data`, and the `text` that Slack shows."""
    event = record.event
    excerpt = encode(next((event[key] for key in ("arguments", "content", "result") if key in event), {}))
    if len(excerpt) > MAX_EXCERPT_CHARACTERS:
        excerpt = f"{excerpt[:MAX_EXCERPT_CHARACTERS]}…"
    reasons = [f"{each.rule}: {each.message}"[:MAX_EXCERPT_CHARACTERS] for each in record.findings[:10]]
    notes = [f"Note: {record.note}"[:MAX_EXCERPT_CHARACTERS]] if record.note else []
    what = record.tool if record.kind == "tool_call" else f"a report ({record.kind})"
    text = [
        f"{_quoted(agent)}: {_quoted(what or 'a call')} {_news(topic, record)}",
        "```" + "\n".join(_plain(line) for line in [excerpt, *reasons, *notes]) + "```",
        f"<{link}|Open {record.id}>",
    ]
    shown = ("agent", "run_id", "kind", "tool")
    data = {**record.to_dict(), **{name: getattr(record, name) for name in shown}}
    data |= {
        "agent_name": agent,
        "answers": [each.to_dict() for each in record.answers],
        "excerpt": excerpt,
        "link": link,
    }
    return {
        "id": id,
        "type": topic,
        "timestamp": spell_time(now),
        "text": "\n".join(text),
        "unfurl_links": False,
        "data": data,
    }


def _news(topic: Topic, record: Record) -> str:
    if topic is Topic.WAITING:
        needed = " and ".join(f"{each.needed} of {_quoted(each.group)}" for each in record.quorums)
        return f"waits for approval{needed and f' by {needed}'}"
    if topic is Topic.INCIDENT:
        return (
            f"is an incident: it was {'only observed, and ran' if record.status is Status.OBSERVED else record.status}"
        )
    people = [each.name for each in record.answers if not each.lapsed and each.approves == bool(record)]
    by = f" by {', '.join(map(_quoted, people))}" if people and record.status is not Status.EXPIRED else ""
    return f"no longer waits: it was {record.status}{by}"


def _plain(text: str) -> str:
    """Text that Slack cannot take for a link, a mention or the end of a code span."""
    return safe(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("`", "ʼ")


def _quoted(text: str) -> str:
    return f"`{_plain(text)}`"
