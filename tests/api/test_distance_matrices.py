import numpy as np
import pytest

from cornerpoint.client import route
from cornerpoint.errors import InvalidError, NotFoundError, TooLargeError
from tests.planted import plant


def matrices(client, name, **options):
    return client.call("POST", route(name, "distances"), options)


def test_every_pair_is_there_with_its_own_distances(client, name):
    cases = plant(client, name, count=9)
    answer = matrices(client, name)
    assert answer["rows"] == answer["columns"] == [case["id"] for case in cases]
    combined = 0
    for feature, matrix in answer["features"].items():
        values = np.array([case["vectors"][feature] for case in cases])
        np.testing.assert_allclose(matrix, abs(values - values.T), atol=1e-5)
        combined += answer["weights"][feature] * np.array(matrix) / answer["scales"][feature]
    np.testing.assert_allclose(answer["combined"], combined)


@pytest.mark.parametrize("options", [{}, {"combine": "max", "color_metric": "emd"}], ids=str)
def test_a_block_holds_the_distances_that_a_search_gives(demo, options):
    neighbors = demo.search("demo", case_id="synthetic-007", **options)["neighbors"]
    block = {"rows": ["synthetic-007"], "columns": [case["id"] for case in neighbors]}
    answer = matrices(demo, "demo", **block, features=["histogram"], **options)
    assert answer["combined"] == [pytest.approx([case["distance"] for case in neighbors])]
    colors = [case["distances"]["histogram"] for case in neighbors]
    assert answer["features"] == {"histogram": [pytest.approx(colors)]}


def test_unknown_names_and_huge_blocks_are_refused(demo):
    with pytest.raises(NotFoundError, match="rows: there is no case 'nobody'"):
        matrices(demo, "demo", rows=["nobody"])
    with pytest.raises(InvalidError, match="unknown feature 'rde'"):
        matrices(demo, "demo", features=["rde"])
    with pytest.raises(TooLargeError, match="fewer `rows`"):
        matrices(demo, "demo", columns=["synthetic-001"] * 2_000)
