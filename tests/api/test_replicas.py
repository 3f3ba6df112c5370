"""Two real servers on one Postgres, with enough cases that both regroup while they are written."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.servers import Server
from cornerpoint.client import Client

K = 6
SHARED_IDS = [f"shared-{n}" for n in range(40)]


def cases_of(ids, random):
    rows = random.normal(size=(len(ids), 1)) + 0.3 * random.normal(size=(len(ids), 4 * K))
    halves = rows.astype(np.float32).reshape(-1, 2, 2 * K)
    return [{"id": i, "vectors": {"a": a, "b": b}} for i, (a, b) in zip(ids, halves, strict=True)]


def nearest(client, case, **options):
    return client.search("c", vectors=case["vectors"], **options)


def write(number, writer, reader):
    """Add, replace and delete through one server, and see each at once through the other."""
    random = np.random.default_rng(number)
    for step in range(6):
        added = cases_of([f"{number}-{step}-{n}" for n in range(60)], random)
        writer.put_cases("c", added + cases_of(SHARED_IDS, random))
        assert nearest(reader, added[0])["neighbors"][0]["id"] == added[0]["id"]
        (moved,) = cases_of([added[0]["id"]], random)
        reader.put_cases("c", [moved])
        assert nearest(writer, moved)["neighbors"][0]["distance"] == 0
        assert nearest(writer, added[0])["neighbors"][0]["distance"] > 0
        writer.delete_case("c", added[1]["id"])
        assert nearest(reader, added[1])["neighbors"][0]["id"] != added[1]["id"]


def brute_force(stored, query, result):
    def distance(case):
        gaps = {f: np.subtract(case["vectors"][f], query["vectors"][f]).view(complex) for f in "ab"}
        return sum(result["weights"][f] * abs(gaps[f]).sum() / result["scales"][f] for f in "ab")

    return [case["id"] for case in sorted(stored, key=distance)[:10]]


def test_concurrent_writers_leave_both_replicas_equal_to_the_database(tmp_path, postgres):
    url = postgres.new_database()
    with (
        Server(tmp_path, database_url=url) as first,
        Server(tmp_path, database_url=url) as second,
        Client(first.url) as one,
        Client(second.url) as two,
        ThreadPoolExecutor(4) as pool,
    ):
        one.create_collection("c", diagrams=["a", "b"], k=K)
        list(pool.map(write, range(4), [one, two] * 2, [two, one] * 2))

        stored = list(one.cases("c", include_vectors=True))
        assert len(stored) == two.collection("c")["count"] == 4 * 6 * 59 + len(SHARED_IDS)
        random = np.random.default_rng(9)
        for query in cases_of(range(8), random) + [c for c in stored if c["id"] in SHARED_IDS[:4]]:
            weights = dict(zip("ab", random.random(2), strict=True))
            results = [nearest(client, query, weights=weights) for client in (one, two)]
            assert results[0]["neighbors"] == results[1]["neighbors"]
            found = [neighbor["id"] for neighbor in results[0]["neighbors"]]
            assert found == brute_force(stored, query, results[0])
