import numpy as np
import pytest


@pytest.fixture
def small(client, name):
    """A collection of twelve cases with two diagrams each; returns its path."""
    rng = np.random.default_rng(0)
    client.create_collection(name, diagrams=["a", "b"], k=4)
    cases = [
        {
            "id": f"c{i:02}",
            "diagrams": {d: np.sort(rng.random((9, 2))) for d in "ab"},
            "diagnosis": ("nv", "mel", None)[i % 3],
            "metadata": {"age": 10 * i, "sex": ("female", "male")[i % 2]},
        }
        for i in range(12)
    ]
    client.put_cases(name, cases)
    return f"/v1/collections/{name}"


@pytest.fixture
def refused():
    def check(response, status, *words):
        assert response.status_code == status, response.text
        assert response.headers["content-type"] == "application/problem+json"
        problem = response.json()
        assert problem["status"] == status
        assert problem["type"].startswith("urn:cornerpoint:problem:")
        for word in words:
            assert word in problem["detail"]

    return check
