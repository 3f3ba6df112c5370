"""The bottleneck distance of two diagrams that belong to no collection."""

import math

from cornerpoint.errors import located
from cornerpoint.schemas.compare import Comparison, DiagramPair
from cornerpoint.topology.bottleneck import DIAGONAL, bottleneck_matching
from cornerpoint.topology.diagrams import check_diagram


def compare(pair: DiagramPair) -> Comparison:
    for name, diagram in (("a", pair.a), ("b", pair.b)):
        with located(name):
            check_diagram(diagram, None)
    distance, pairs = bottleneck_matching(pair.a, pair.b)
    return {
        "distance": distance if distance < math.inf else None,
        "matching": [[None if row == DIAGONAL else row for row in pair] for pair in pairs.tolist()],
    }
