"""The OpenAPI document is valid and true, and its page stands alone."""

import re

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate


@pytest.fixture(scope="module")
def document(server):
    return server.http.get("/openapi.json").json()


def test_the_document_is_valid(document):
    validate(document)
    assert all(operation["summary"] for path in document["paths"].values() for operation in path.values())


def test_every_call_works_with_its_example_and_answers_as_described(document, database_url, start_server):
    options = "--database", database_url, "--webhook-networks", "127.0.0.1"
    http = start_server(*options, JOBCOMPAT_ADMIN_TOKEN="secret").http
    http.headers["Authorization"] = "Bearer secret"
    steps = {"app": "billing", "name": "billing-ci", "id": "send_invoice", "version": "latest"}
    calls = [(path, *entry) for path, methods in document["paths"].items() for entry in methods.items()]
    for path, method, operation in calls:
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")
        if path.endswith("/webhooks") and body:
            # So that its events stay on this machine.
            body, steps["webhook"] = body | {"url": str(http.base_url)}, 1
        query = {"environment": "production", "release": "v1"} if "can-i-deploy" in path else {}
        for mistake in ({}, {"unknown": "1"}):
            answer = http.request(method, path.format(**steps), json=body, params=query | mistake)
            assert answer.is_success != bool(mistake), answer.text
            if answer.status_code == 204:
                assert (answer.content, "content" in operation["responses"]["204"]) == (b"", False)
                continue
            described = operation["responses"][str(answer.status_code)]["content"]
            schema = described[answer.headers["content-type"]]["schema"]
            Draft202012Validator(schema | {"components": document["components"]}).validate(answer.json())
            steps["submission"] = answer.json().get("submission") or steps.get("submission")


def test_the_page_loads_only_from_this_server(server):
    page = server.http.get("/docs")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assets = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.text)
    assert [server.http.get(f"/{asset}").status_code for asset in assets] == [200, 200]
