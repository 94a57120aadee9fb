from base64 import b64encode

import pytest

from remit.answers import answer_fields, join_parts
from remit_engine import Schema


@pytest.mark.parametrize(
    ("answer", "options", "fields"),
    [
        (' {"a": 1}\n', {}, {"result": {"a": 1}}),
        ("[]", {}, {"result": []}),
        ({"a": 1}, {}, {"result": {"a": 1}}),
        (5, {}, {"result": 5}),
        ("5", {}, {"result": 5}),
        ("True", {}, {"result": True}),
        ("5", {"typed": True}, {"result": "5"}),
        ("5", {"schema": "string"}, {"result": "5"}),
        ("[5]", {"schema": "string"}, {"result": "[5]"}),
        ("007", {}, {"result": "007"}),
        ("1.10", {}, {"result": "1.10"}),
        ("1.10", {"schema": "number"}, {"result": 1.1}),
        (None, {}, {"content": ""}),
        ("null", {}, {"content": ""}),
        ('{"a": 1} and more', {}, {"result": '{"a": 1} and more'}),
        ('{"a": "hidden", "a": 2}', {}, {"result": '{"a": "hidden", "a": 2}'}),
        ("[NaN]", {}, {"result": "[NaN]"}),
        ("No such order", {"schema": "object"}, {"content": "No such order"}),
        ("Timed out", {"failed": True}, {"content": "Timed out", "failed": True}),
        ('{"a": 1}', {"failed": True}, {"result": {"a": 1}, "failed": True}),
        ('{"a": 1}', {"failed": True, "schema": "array"}, {"content": '{"a": 1}', "failed": True}),
    ],
)
def test_what_a_tool_returns_is_its_result(answer, options, fields):
    schema = Schema({"type": options["schema"]}, None) if "schema" in options else None
    assert answer_fields(answer, **options | {"schema": schema}) == fields


@pytest.mark.parametrize(
    ("content", "joined"),
    [
        ([{"type": "text", "text": "a"}, {"type": "image", "data": "QQ=="}, {"type": "text", "text": "b"}], "a\nb"),
        ([{"type": "resource", "resource": {"uri": "file:///a", "text": "b", "blob": "QQ=="}}], "file:///a\nb"),
        ([{"type": "text", "rows": 3}], [{"type": "text", "rows": 3}]),
        ([{"type": "image", "name": "a.png"}], [{"type": "image", "name": "a.png"}]),
        ([], []),
    ],
)
def test_parts_are_joined_and_a_tools_own_rows_are_not(content, joined):
    assert join_parts(content) == joined


@pytest.mark.parametrize("start", [b"%PDF-1.4 text", b"PK\3\4\0\0text", b"\x89PNG text"])
def test_a_file_that_is_no_text_is_not_read(start):
    part = {"type": "file", "file_data": b64encode(start * 100).decode()}
    assert join_parts([{"type": "text", "text": "See"}, part]) == "See"
