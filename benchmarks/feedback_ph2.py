"""The papers' experiment on PH², under both transforms."""

from benchmarks.measuring import table
from benchmarks.voting import NAME, public_collection
from cornerpoint.schemas.feedback import FeedbackTrialOptions
from cornerpoint.services.feedback_trials import evaluate_feedback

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
        with public_collection("ph2", "published", transform=transform) as collection:
            methods = evaluate_feedback(collection.service, NAME, FeedbackTrialOptions())["methods"]
        for part in ("all", "unseen"):
            columns.append([f"{methods[name][part]['same_diagnosis']:,}" for name in METHODS])
    header = ("", "R, first ten", "R, first ten unseen", "T, first ten", "T, first ten unseen")
    return table(header, zip(METHODS.values(), *columns, strict=True))
