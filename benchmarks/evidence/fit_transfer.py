"""What a fit on one folder of HAM10000 does for lesions that it never saw."""

from benchmarks import datasets
from benchmarks.evidence.archives import archive_of, scored_against
from benchmarks.measuring import table
from cornerpoint.schemas.evaluation import Evaluation


def _cells(before: Evaluation, after: Evaluation) -> list[str]:
    both = before, after
    found = [str(one.missed["melanomas"] - one.missed["count"]) for one in both]
    return [
        " → ".join(f"{one.balanced_precision.value:.3f}" for one in both),
        " → ".join(f"{one.diagnoses['melanoma'].auc.value:.3f}" for one in both),
        f"{' → '.join(found)} of {before.missed['melanomas']}",
    ]


def run() -> str:
    # What `fit` keeps of the folder, once the pictures that the preset learned from are left out.
    stored = [one for one in datasets.ham10000() if one.use != "training"]
    lesions, new = {one.lesion_id for one in stored}, datasets.sources("test")
    new["HAM10000"] = [one for one in new["HAM10000"] if one.lesion_id not in lesions]
    with archive_of(stored) as archive:
        before = {name: scored_against(archive, samples) for name, samples in new.items()}
        fit = archive.fit(by="family")["fit"]
        rows = [[name, *_cells(before[name], scored_against(archive, new[name]))] for name in new]
    outcome = "came into force" if fit["accepted"] else f"was refused (`{fit['refusal']}`)"
    header = ("New lesions", "Balanced precision@10", "Melanoma AUC", "Melanomas with three of ten")
    return (
        f"The fit on {fit['cases']} cases gained {fit['gain']:+.3f}, with a standard error of "
        f"{fit['standard_error']:.3f}, and {outcome}.\n\n{table(header, rows)}"
    )
