"""From a diagram to its vector, beside GUDHI's `ComplexPolynomial`."""

import time

from gudhi.representations import ComplexPolynomial

from benchmarks.fixtures.described import described
from benchmarks.measuring import milliseconds, race, table
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.polynomial import polynomial_vector


def run() -> str:
    lesions = [list(one.diagrams.values()) for one in described("ph2", "published")[::40]]
    diagrams = [[finite_points(diagram) for diagram in lesion] for lesion in lesions]
    count, lines = sum(map(len, diagrams)), []
    for k in (20, 100):
        peer = ComplexPolynomial(polynomial_type="T", threshold=k)
        contestants = {
            "GUDHI": peer.fit_transform,
            "ours": lambda some, k=k: [polynomial_vector(points, "T", k) for points in some],
        }
        theirs, ours = (
            s.sum() / count for s in race(contestants, diagrams, time.thread_time).values()
        )
        lines.append((k, milliseconds(theirs), milliseconds(ours), f"{theirs / ours:,.0f}×"))
    points = sum(len(points) for lesion in diagrams for points in lesion) / count
    return (
        f"Means on one core over {count} PH² diagrams of {points:.0f} points on average.\n\n"
        + table(("k", "GUDHI's `ComplexPolynomial`", "`polynomial_vector`", "Faster by"), lines)
    )
