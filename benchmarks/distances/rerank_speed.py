"""A search with `rerank` through HTTP, beside GUDHI's time for ten pairs of the same diagrams."""

import tempfile
from pathlib import Path

import gudhi
import numpy as np

from benchmarks.fixtures.described import described
from benchmarks.measuring import milliseconds, race, table
from benchmarks.servers import Server
from cornerpoint.client import Client
from cornerpoint.topology.diagrams import finite_points

CASES = 1_000
QUERIES = 20


def run() -> str:
    stored = [one.diagrams for one in described("ham10000", "published")[: CASES + QUERIES]]
    queries, names = stored[CASES:], list(stored[0])
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        Client(server.url) as client,
    ):
        client.create_collection("lesions", diagrams=names)
        for start in range(0, CASES, 50):
            cases = [{"id": str(id), "diagrams": stored[id]} for id in range(start, start + 50)]
            client.put_cases("lesions", cases)
        client.search("lesions", case_id="0")

        def searching(candidates: int, query: int) -> None:
            client.search("lesions", diagrams=queries[query], rerank={"candidates": candidates})

        def ten_pairs(query: int) -> None:
            for case, name in enumerate(np.roll(names, query)[:10]):
                pair = queries[query][name], stored[10 * query + case][name]
                gudhi.bottleneck_distance(*map(finite_points, pair))

        contestants = {
            "GUDHI, 10 pairs of diagrams": ten_pairs,
            "Search without `rerank`": lambda query: client.search(
                "lesions", diagrams=queries[query]
            ),
            "100 candidates: 1,100 pairs": lambda query: searching(100, query),
        }
        seconds = race(contestants, range(QUERIES))
        outright = {f"All {CASES:,} cases": lambda query: searching(CASES, query)}
        seconds |= race(outright, range(QUERIES))
    return table(
        ("", "Median"), [(name, milliseconds(np.median(s))) for name, s in seconds.items()]
    )
