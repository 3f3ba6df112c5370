"""The exact bottleneck distance, beside GUDHI's default and Hera at 1% error."""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial

import gudhi
import gudhi.hera
import numpy as np

from benchmarks.fixtures.described import described
from benchmarks.measuring import milliseconds, race, table
from cornerpoint import limits
from cornerpoint.arrays import FloatArray
from cornerpoint.topology.bottleneck import bottleneck_distance
from cornerpoint.topology.diagrams import finite_points

Pair = tuple[FloatArray, FloatArray]

CONTESTANTS = {
    "GUDHI": gudhi.bottleneck_distance,
    "Hera, 1%": partial(gudhi.hera.bottleneck_distance, delta=0.01),
    "Ours, exact": bottleneck_distance,
}


def run() -> str:
    random = np.random.default_rng(0)

    def uniform(count: int) -> Pair:
        a, b = np.sort(random.random((2, count, 2)), axis=2)
        return a, b

    def with_noise(a: FloatArray) -> Pair:
        return a, np.sort(random.permutation(a) + random.normal(0, 1e-4, a.shape), axis=1)

    lesions = [
        [finite_points(diagram) for diagram in one.diagrams.values()]
        for one in described("ph2", "published")
    ]
    pairs = random.permutation(len(lesions)).reshape(-1, 2)
    jobs = {
        "PH², two lesions": [
            [pair for a, b in some for pair in zip(lesions[a], lesions[b], strict=True)]
            for some in np.split(pairs[:60], 6)
        ],
        "PH², near-identical": [list(map(with_noise, lesions[a])) for a in pairs[:4, 0]],
    }
    for count, repeats in ((1_000, 5), (10_000, 1)):
        jobs[f"{count:,} uniform"] = [[uniform(count)] for _ in range(repeats)]
        jobs[f"{count:,} near-identical"] = [
            [with_noise(uniform(count)[0])] for _ in range(repeats)
        ]
    lines = [(name, *_beside_peers(batches)) for name, batches in jobs.items()]

    most = limits.DIAGRAM_POINTS
    at_the_limit = {
        "uniform": uniform(most),
        "near-identical": with_noise(uniform(most)[0]),
        "on a grid of 20 values": tuple(np.round(20 * points) for points in uniform(most)),
    }
    for name, pair in at_the_limit.items():
        seconds, memory = _alone(pair)
        lines.append((f"{most:,} {name}", "", "", milliseconds(seconds), "", memory))
    return table(("Diagrams", *CONTESTANTS, "Over the faster", "Our peak memory"), lines)


def _beside_peers(batches: Sequence[Sequence[Pair]]) -> list[str]:
    def on_each(distance: Callable[..., float], batch: Sequence[Pair]) -> None:
        for pair in batch:
            distance(*pair)

    # `race` runs its first input twice, to warm up. Make that a small one, and drop its time.
    warm_up = [tuple(points[:1000] for points in batches[0][0])]
    contestants = {name: partial(on_each, distance) for name, distance in CONTESTANTS.items()}
    seconds = race(contestants, [warm_up, *batches], time.thread_time)
    *peers, ours = (times[1:].sum() / sum(map(len, batches)) for times in seconds.values())
    return [
        *map(milliseconds, (*peers, ours)),
        f"{min(peers) / ours:,.0f}×",
        _alone(batches[0][0])[1],
    ]


def _alone(pair: Pair) -> tuple[float, str]:
    tracemalloc.start()
    start = time.thread_time()
    bottleneck_distance(*pair)
    seconds, peak = time.thread_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, f"{peak / limits.MEBIBYTE:.3g} MiB"
