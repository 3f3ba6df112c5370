"""How well each preset retrieves lesions that none of its tuning has seen."""

from benchmarks.fixtures.in_process import public_collection, unseen_samples
from benchmarks.measuring import table
from cornerpoint.learning.metrics import Scores

TITLES = {"ham10000": "HAM10000, held out", "ph2": "PH²"}
MELANOMA = {"ham10000": "mel", "ph2": "melanoma"}
MEASURES = ("Precision@10", "Balanced", "Melanoma AUC")


def score_rows(dataset: str, searches: dict[str, Scores]) -> list[list[str]]:
    rows = []
    for name, scores in searches.items():
        auc = scores.diagnoses[MELANOMA[dataset]].auc
        estimates = scores.precision, scores.balanced_precision, auc
        rows.append([name, *(f"{e.value:.3f} ({e.low:.2f}–{e.high:.2f})" for e in estimates)])
    return rows


def _table(dataset: str) -> str:
    samples = unseen_samples(dataset)
    with public_collection(dataset, samples, preset="published") as collection:
        published = collection.evaluate()
    with public_collection(dataset, samples, preset="dermoscopy") as collection:
        default = collection.evaluate()
        equal, unlearned = dict.fromkeys(default.weights, 1), {"learned_pattern": 0}
        searches = {
            "`published`, equal weights": published,
            "`dermoscopy`, equal weights": collection.evaluate(weights=equal),
            "`dermoscopy` without `learned_pattern`": collection.evaluate(
                weights=default.weights | unlearned
            ),
            "**`dermoscopy`**": default,
            "`dermoscopy` after `fit`, cross-validated": collection.fit()["fit"]["after"],
        }
    chance = ["Chance", f"{default.chance:.3f}", f"{default.balanced_chance:.3f}", "0.500"]
    header = [f"{TITLES[dataset]}, {len(samples)} pictures", *MEASURES]
    return table(header, [chance, *score_rows(dataset, searches)])


def run() -> str:
    return "\n\n".join(map(_table, TITLES))
