"""How well the presets, and each family of the default's features, retrieve test lesions."""

from collections.abc import Callable

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import table
from benchmarks.retrieval.gallery import Gallery, rows_of
from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.descriptor.features import Feature
from cornerpoint.descriptor.published import PUBLISHED
from cornerpoint.families import usual_family
from cornerpoint.learning.cohort import Cohort, Draw
from cornerpoint.learning.metrics import score

PAPERS_DIAGRAMS = {diagram.name for diagram in PUBLISHED.diagrams}


def _from_diagrams(feature: Feature) -> bool:
    return feature.diagram in PAPERS_DIAGRAMS or feature.name == "diagram_network"


SEARCHES: dict[str, dict[str, Callable[[Feature], bool]]] = {
    "hybrid": {
        "**`hybrid`**": lambda _: True,
        "Its image network alone": lambda feature: feature.name == "image_network",
        "Its two networks alone": lambda feature: feature.kind == "network",
        "Without the diagram network": lambda feature: feature.name != "diagram_network",
        "Without the image network": lambda feature: feature.name != "image_network",
        "`hybrid`, the 11 diagrams alone": _from_diagrams,
    },
    "dermoscopy": {
        "`dermoscopy`": lambda _: True,
        "`dermoscopy`, the 11 diagrams alone": _from_diagrams,
    },
}
PAIRS = [
    ("HAM10000", "HAM10000"),
    ("Acral", "Acral"),
    ("Acral", "HAM10000"),
    ("PH²", "PH²"),
    ("PH²", "HAM10000"),
]


def _table(asking: str, answering: str) -> str:
    sources = datasets.sources("test")
    queries, cases = sources[asking], sources[answering]
    everyone = cases if asking == answering else cases + queries
    families = [usual_family(one.diagnosis).name for one in everyone]
    cohort = Cohort.of(families, [one.lesion_id for one in everyone])
    draw = Draw(np.arange(len(everyone) - len(queries), len(everyone)), np.ones(len(queries)))
    answers, rows = np.arange(len(everyone)) < len(cases), []
    for preset, searches in SEARCHES.items():
        gallery = Gallery(preset, cases)
        terms = gallery.terms(rows_of(preset, queries))
        for name, counts in searches.items():
            totals = terms @ np.array([counts(feature) for feature in gallery.features], float)
            nearest = nearest_lesions(totals, cohort.lesions[draw.cases], cohort.lesions[answers])
            scores = score(cohort, nearest, draw, answers)
            estimates = scores.balanced_precision, scores.diagnoses["melanoma"].auc
            rows.append([name, *(f"{e.value:.3f} ({e.low:.2f}–{e.high:.2f})" for e in estimates)])
    lesions = len({one.lesion_id for one in queries})
    among = "among themselves" if asking == answering else f"against {answering}"
    title = f"{asking}, {len(queries)} pictures of {lesions} lesions, {among}"
    return table([title, "Balanced precision@10", "Melanoma AUC"], rows)


def run() -> str:
    return "\n\n".join(_table(*pair) for pair in PAIRS)
