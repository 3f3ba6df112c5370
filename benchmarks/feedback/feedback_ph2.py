"""The papers' experiment on PH², under both transforms."""

from benchmarks import datasets
from benchmarks.fixtures.in_process import public_collection
from benchmarks.measuring import table

METHODS = {
    "sum": "Before, by sum",
    "lsrf": "LSRF alone",
    "lsrf + examples": "**LSRF and examples** (the default)",
    "max": "Before, by maximum",
    "mlrf": "MLRF alone",
    "mlrf + examples": "MLRF and examples",
}


def run() -> str:
    columns = []
    for transform in "RT":
        with public_collection(
            "ph2", datasets.ph2(), preset="published", transform=transform
        ) as ph2:
            methods = ph2.evaluate_feedback(by="label")
        for part in ("all", "unseen"):
            columns.append([f"{methods[name][part]['same_diagnosis']:,}" for name in METHODS])
    header = ("", "R, first ten", "R, first ten unseen", "T, first ten", "T, first ten unseen")
    return table(header, zip(METHODS.values(), *columns, strict=True))
