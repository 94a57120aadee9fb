from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.time import DAY, SECOND, Duration, Time, end_of_day, end_of_month, read_instant
from tests.engine.functions.asking import call, known, same, shown

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
HOUR = Duration(3_600 * SECOND)


def time(text):
    return call("time", text)


def nanoseconds(moment):
    return (moment - EPOCH) // timedelta(microseconds=1) * 1_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-01-02", "2027-01-02T00:00:00Z"),
        ("2027-01-02T10:00:00", "2027-01-02T10:00:00Z"),
        ("2027-01-02 10:00:00z", "2027-01-02T10:00:00Z"),
        ("2027-01-02t10:00:00.25+05:30", "2027-01-02T04:30:00.250000Z"),
        ("2027-01-02T10:00:00-00:30", "2027-01-02T10:30:00Z"),
        ("2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"),
        ("2027-01-02T10:00:00." + "9" * 30, "2027-01-02T10:00:00.999999Z"),
        ("2027-01-02T10:00:00." + "9" * 31, None),
        ("2028-02-29", "2028-02-29T00:00:00Z"),
        ("0001-01-01T00:00:00+01:00", "-62135600400 (Unix seconds)"),
    ],
)
def test_reading(text, expected):
    assert shown(time(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *["", "yesterday", "01/02/2027", "20270102", "2027-1-2", "2027-W01-1", "2027-02-29", "0000-01-01"],
        *["2027-01-02Z", "2027-01-02\n", "２０２７-01-02", "1798884000"],
        *[f"2027-01-02T{clock}" for clock in ("10:00", "24:00:00", "10:00:00.", "10:00:00+0530", "10:00:00 EST")],
    ],
)
def test_not_a_time(text):
    assert known(time(text)) is None


def test_an_instant_has_many_spellings():
    assert same(time(time("2027-01-02")), time("2027-01-01T19:00:00.000-05:00")) is True
    assert same(time("2027-01-02"), time("2027-01-02T00:00:00.000000001")) is False


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("+", [time("2027-01-02"), HOUR], "2027-01-02T01:00:00Z"),
        ("+", [HOUR, time("2027-01-02")], "2027-01-02T01:00:00Z"),
        ("-", [time("2027-01-02"), HOUR], "2027-01-01T23:00:00Z"),
        ("-", [time("2027-01-02"), time("2027-01-09")], "-7d"),
        ("-", [time("2027-01-02T00:00:01.5"), time("2027-01-02")], "1.5s"),
        ("+", [HOUR, HOUR], "2h"),
        ("-", [HOUR, Duration(60 * SECOND)], "59m"),
        ("-", [HOUR], "-1h"),
        ("+", [time("2027-01-02"), time("2027-01-02")], None),
        ("+", [time("2027-01-02"), 60], None),
        ("<", [time("2027-01-02"), HOUR], None),
    ],
)
def test_arithmetic(name, values, expected):
    assert shown(call(name, *values)) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1970-01-01T00:00:01Z", SECOND),
        (1, SECOND),
        (1.1, 1_100_000_000),
        *[(value, None) for value in ("1970-01-02", "1970-01-01T00:00:01", "1", True, None, 1e300, float("nan"))],
        (1_798_884_000_000, None),  # Milliseconds.
    ],
)
def test_the_time_of_an_event(value, expected):
    assert read_instant(value) == expected


ZONES = st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=ZONES)


@given(MOMENTS, MOMENTS)
def test_agrees_with_datetime(first, second):
    left, right = time(first.isoformat()), time(second.isoformat())
    assert left.ns == read_instant(first.isoformat()) == nanoseconds(first)
    assert same(time(str(left)), left) is True
    assert call("<", left, right) is (first < second)
    assert same(call("+", right, call("-", left, right)), left) is True


@given(MOMENTS)
def test_days_and_months_end_by_the_utc_calendar(moment):
    day = moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    next_month = (day.replace(day=28) + timedelta(days=4)).replace(day=1)
    assert end_of_day(nanoseconds(moment)) == nanoseconds(day) + DAY
    assert str(Time(end_of_month(nanoseconds(moment)))) == next_month.isoformat().replace("+00:00", "Z")
