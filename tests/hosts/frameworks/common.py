from pydantic import BaseModel

from remit.hosts.errors import Blocked

LARGE = {"order": "A", "amount": 150}


def said(driver, *turn, **options):
    try:
        return driver.turn(*turn, **options)
    except Blocked as blocked:
        return str(blocked)


def statuses(driver):
    return [record.status for record in driver.guard.gate.records(kinds=["tool_call"], oldest_first=True).records]


class Answer(BaseModel):
    text: str


def inputs(driver):
    return [event["content"] for event in driver.guard.gate.export(kinds=["input"])]
