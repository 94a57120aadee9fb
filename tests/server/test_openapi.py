"""Schemathesis, on the document that the server publishes, with a credential that each route takes."""

import os

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from remit.server.routes import ROUTES
from tests.server.harness import User, plan_text, refund

EXAMPLES = int(os.environ.get("REMIT_FUZZ_EXAMPLES", "20"))


@pytest.fixture(scope="module")
def document(site):
    return schemathesis.openapi.from_dict(User(site.url)("GET /openapi.json"))


def test_the_document_is_valid_and_has_every_route(document):
    document.validate()
    operations = {result.ok().label for result in document.get_all_operations()}
    assert operations == {f"{route.method} {route.path}" for route in ROUTES}


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_no_request_gets_a_500_or_an_answer_that_the_document_lacks(site, bot, document, route):
    users = {"agent": bot.agent, "executor": bot.executor, "approver": site.approver}
    user = users.get(route.roles[0], site.admin)
    real_id = bot.decide(refund(200))["id"] if "/decisions/" in route.path else bot.id
    operation = document[route.path][route.method]
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @settings(max_examples=EXAMPLES)
    @given(cases, st.booleans())
    def check(case, get_further):
        if get_further:  # Past the look-up, the revision and the plan, none of which can be guessed.
            case.path_parameters = {"id": real_id, **({"number": "1"} if "{number}" in route.path else {})}
            if route.method == "PUT":
                case.headers = {"If-Match": str(site.admin(f"GET {bot.path}")["revision"])}
            if isinstance(case.body, dict) and route.takes and "plan" in route.takes.get("properties", ()):
                case.body = {**{key: case.body[key] for key in case.body if key != "sources"}, "plan": plan_text()}
        response = case.call(base_url=site.url, headers={"Authorization": f"Bearer {user.token}"})
        case.validate_response(
            response, checks=[not_a_server_error, status_code_conformance, response_schema_conformance]
        )

    check()
