import numpy as np
import pytest

from cornerpoint.color.space import ColorSpace
from cornerpoint.errors import InvalidError

HUES = np.arange(12) * np.pi / 6
# Its centroids have two dimensions, so the bound is weak and the shortlist has to grow.
CIRCULAR = np.cos(HUES[:, None] - HUES)
EXTRA = {"histogram": {"size": 12, "metric": "l1"}, "size": {"size": 1, "metric": "l1"}}


def create(client, name, similarity=CIRCULAR, **descriptor):
    client.create_collection(
        name, diagrams=[], extra=EXTRA, color_similarity=similarity.tolist(), **descriptor
    )


def fill(client, name, histograms, sizes):
    """Store two pictures a lesion."""
    cases = [
        {"id": f"{row:03}", "lesion_id": str(row // 2), "vectors": {"histogram": h, "size": [size]}}
        for row, (h, size) in enumerate(zip(histograms, sizes, strict=True))
    ]
    client.put_cases(name, cases)


@pytest.mark.parametrize("metric", ["quadratic", "reduced", "emd"])
def test_search_equals_measuring_every_case(demo, name, metric):
    random = np.random.default_rng(0)
    histograms = random.dirichlet(np.full(12, 0.4), 600).astype(np.float32)
    sizes = random.random(600, np.float32)
    create(demo, name)
    fill(demo, name, histograms, sizes)
    colors = ColorSpace(CIRCULAR).distances(metric, histograms[0], histograms)
    for size_weight, combine, limit in [
        (0, "sum", 10),
        (1, "sum", 1),
        (1, "max", 40),
        (1, "sum", 999),
    ]:
        options = {"weights": {"histogram": 2, "size": size_weight}, "combine": combine}
        result = demo.search(name, case_id="000", color_metric=metric, limit=limit, **options)
        factors = {f: weight / result["scales"][f] for f, weight in result["weights"].items()}
        terms = colors * factors["histogram"], np.abs(sizes - sizes[0]) * factors["size"]
        totals = {"sum": np.sum, "max": np.max}[combine](terms, axis=0)
        lesions = {}
        for row in np.argsort(totals[2:]) + 2:
            lesions.setdefault(row // 2, row)
        rows = list(lesions.values())[:limit]

        found = result["neighbors"]
        assert [int(case["id"]) for case in found] == rows
        assert [case["distance"] for case in found] == pytest.approx(totals[rows], abs=1e-6)
        measured = [case["distances"]["histogram"] for case in found]
        assert measured == pytest.approx(colors[rows], abs=1e-6)
        assert result["exact"]
        assert result["scales"]["histogram"] == pytest.approx(colors.mean(), rel=0.4)


def test_ties_go_by_id_where_the_bound_equals_the_distance(demo, name):
    create(demo, name, color_metric="emd")
    fill(demo, name, np.eye(12)[[1, 11] * 100], np.zeros(200))
    result = demo.search(name, vectors={"histogram": np.eye(12)[0]}, limit=3)
    assert [int(case["id"]) // 2 for case in result["neighbors"]] == [0, 1, 2]


def test_an_empty_collection_has_no_neighbors(demo, name):
    create(demo, name, color_metric="emd")
    assert demo.search(name, vectors={"histogram": np.eye(12)[0]})["neighbors"] == []


def test_photographs_are_compared_by_the_default_similarities(demo):
    query = {"case_id": "synthetic-001", "weights": {"histogram": 1}, "color_metric": "emd"}
    nearest = demo.search("demo", **query)["neighbors"][0]
    h, g = (
        demo.case("demo", id)["vectors"]["histogram"] for id in ("synthetic-001", nearest["id"])
    )
    assert nearest["distances"]["histogram"] == pytest.approx(
        ColorSpace().distances("emd", h, [g])[0], abs=1e-7
    )


def test_a_matrix_with_negative_squared_distances_is_refused(demo, name):
    with pytest.raises(InvalidError, match="negative squared distance"):
        create(demo, name, np.eye(12) + 0.9 * (np.eye(12, k=1) + np.eye(12, k=-1)))


def test_counts_are_refused_as_a_histogram(demo, name):
    create(demo, name)
    with pytest.raises(InvalidError, match=r"vectors\.histogram: .* sums to 12"):
        demo.search(name, vectors={"histogram": np.ones(12)})
