"""Searches by each color metric through HTTP, beside POT on every case."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import ot

from benchmarks.fixtures import realistic
from benchmarks.fixtures.described import described
from benchmarks.measuring import milliseconds, race, table
from benchmarks.servers import Server
from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.client import Client
from cornerpoint.color.space import ColorSpace
from cornerpoint.descriptor.features import HISTOGRAM

CASES = 10_000
METRICS = ("quadratic", "reduced", "emd")


def run() -> str:
    population, space = realistic.default_descriptor(), ColorSpace()
    features, queries = population.features, population.queries[:30]
    rows = np.concatenate(list(population.chunks(CASES)))

    def histograms(of: Float32Array) -> FloatArray:
        shares = of[:, features.columns(HISTOGRAM)].astype(np.float64)
        return shares / shares.sum(axis=1, keepdims=True)

    def by_pot(cases: FloatArray, query: FloatArray) -> list[float]:
        return [ot.emd2(query, case, space.ground) for case in cases]

    real = np.array([one.values[HISTOGRAM] for one in described("ham10000", "published")])
    a_pair = {metric: partial(space.distances, metric, histograms=real) for metric in METRICS}
    a_pair["POT"] = partial(by_pot, real)
    pair_seconds = race(a_pair, real[::300], time.thread_time)
    on_every_case = partial(by_pot, histograms(rows))
    pot = np.median(race({"POT": on_every_case}, histograms(queries[:3]))["POT"])

    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        Client(server.url) as client,
    ):
        client.create_collection("lesions")
        for ids in np.array_split(np.arange(CASES), 20):
            client.put_cases(
                "lesions", [{"id": str(i), "vectors": features.vectors(rows[i])} for i in ids]
            )

        def searching(metric: str, weights: dict[str, float] | None, query: Float32Array) -> None:
            vectors = features.vectors(query)
            client.search("lesions", vectors=vectors, color_metric=metric, weights=weights)

        alone, weighed = (
            race({metric: partial(searching, metric, weights) for metric in METRICS}, queries)
            for weights in ({HISTOGRAM: 1}, None)
        )

    def per_pair(name: str) -> str:
        return f"{pair_seconds[name].mean() / len(real) * 1e6:.3g} µs"

    lines = [("`ot.emd2` on every case", per_pair("POT"), milliseconds(pot), "", "")]
    for metric in METRICS:
        median = np.median(alone[metric])
        cells = (
            milliseconds(median),
            f"{pot / median:,.0f}×",
            milliseconds(np.median(weighed[metric])),
        )
        lines.append((f"`{metric}`", per_pair(metric), *cells))
    header = "", "One pair", f"Ten nearest of {CASES:,}", "Faster by", "With all other features"
    return table(header, lines)
