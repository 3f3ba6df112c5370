import json
from pathlib import Path

import httpx
import pytest

from benchmarks.robustness.api_fuzz import fuzz
from benchmarks.servers import Server

DOCUMENT = Path(__file__).parents[2] / "docs/openapi.json"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("scratch"), demo=True) as server:
        yield server


@pytest.fixture
def own_http(scratch):
    with httpx.Client(base_url=scratch.url, trust_env=False, timeout=300) as http:
        yield http


def values(holder):
    return [example["value"] for example in holder.get("examples", {}).values()]


def requests_of(document, operation, files):
    """Yield what /docs would send for each example, given a file wherever one is required."""
    ((media_type, body),) = operation.get("requestBody", {"content": {None: {}}})["content"].items()
    if media_type == "application/json":
        assert values(body)
        yield from ({"json": value} for value in values(body))
    elif media_type == "multipart/form-data":
        form = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
        fields = form["properties"].items()
        texts = {name: f["examples"][0] for name, f in fields if "examples" in f}
        yield {"data": texts, "files": {n: files[n] for n in form["required"] if n not in texts}}
    else:
        yield {"content": files["archive"]} if media_type else {}


def test_the_committed_document_is_the_one_that_is_served(own_http):
    served = own_http.get("/openapi.json").json()
    assert served == json.loads(DOCUMENT.read_text("utf-8")), "run `make openapi`"


def test_every_route_is_described_and_its_examples_run_as_they_stand(own_http):
    document, case = (
        own_http.get("/openapi.json").json(),
        "/v1/collections/demo/cases/synthetic-001",
    )
    files = {part: own_http.get(f"{case}/{part}").content for part in ("image", "mask")}
    files["archive"] = own_http.get("/v1/export").content
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            assert operation["description"]
            given = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", []):
                for value in values(parameter):
                    given[parameter["in"]][parameter["name"]] = value
            url = path.format(**given["path"])
            for request in requests_of(document, operation, files):
                response = own_http.request(method, url, params=given["query"], **request)
                assert response.is_success, (method, url, response.text)


def test_generated_requests_earn_no_5xx_and_no_answer_off_the_schema(scratch):
    outcome = fuzz(scratch, examples=8)
    assert outcome.failures == []
    assert outcome.statuses[200] > 20
