import re

import httpx
import pytest


@pytest.fixture
def http(sqlite_server):
    with httpx.Client(base_url=sqlite_server.url, trust_env=False, verify=False) as connected:
        yield connected


def test_the_page_and_its_files_come_under_a_strict_policy(http):
    page = http.get("/")
    files = [http.get(path) for path in re.findall(r'"(web/[^"]+)"', page.text)]
    assert len(files) > 5
    for answer in [page, *files]:
        assert answer.status_code == 200
        policy = answer.headers["content-security-policy"]
        assert policy.startswith("default-src 'self';")
        assert "unsafe-" not in policy


@pytest.mark.parametrize("path", ["missing.js", "scripts", "..%2Fconfig.py", "%2e%2e/config.py"])
def test_nothing_else_is_served(http, refused, path):
    refused(http.get(f"/web/{path}"), 404)
