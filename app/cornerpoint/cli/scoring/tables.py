"""Scores as tables of text, which the terminal and the HTML report both show."""

import json
from collections.abc import Iterable
from statistics import fmean

from cornerpoint.cli.columns import aligned
from cornerpoint.cli.terminal import plain
from cornerpoint.client import Json

Table = list[list[str]]
"""The first row is the header."""

PREDICTIVE_VALUES = (
    "PPV is the share of those called that have the diagnosis, and NPV the share of the others "
    "that do not. Both hold only for this mix of cases."
)
_HEAVIEST = 8
_FILTER_LENGTH = 300
_PRINTED_MISSES = 10
_PRINTED_THRESHOLDS = 12
_FOUND = {"malignant": "malignant lesions found", "melanoma": "melanomas found"}
_REFUSALS = {
    "no-gain": "That is no better than luck, so the weights stay as they were.",
    "finds-fewer": "It would find fewer malignant lesions or melanomas, so the weights stay as "
    "they were.",
}
_WITHHELD = {
    "too-few-cases": "too few diagnosed lesions",
    "too-many-diagnoses": "too many different diagnoses",
    "learned-pictures": "too few pictures that are new to the models",
    "diagnosis-filter": "a filter on diagnosis",
    "nothing-similar": "nothing was really similar",
    "other-camera": "they looked like another camera's",
    "not-asked": "it was turned off",
}
_BEFORE_VOTES = {"sum": "no votes, by sum", "max": "no votes, by max"}
_RESULTS = {"all": "All results", "unseen": "Not shown before"}


def headline(evaluation: Json) -> str:
    cases, limit = evaluation["cases"], evaluation["limit"]
    asked = f"{evaluation['queries']:,} out of {cases:,}" if evaluation["sampled"] else f"{cases:,}"
    return f"The {limit} nearest other lesions of each of {asked} labeled cases."


def scope(evaluation: Json) -> list[str]:
    """Which cases asked and which answered, under which filters."""
    source, against = evaluation["collection"], evaluation["against"]
    asking = evaluation["queries_filter"] or (None if against else evaluation["filter"])
    reasons = {
        "unlabeled": "without a diagnosis",
        "filtered": "by the filter",
        "learned": "that the models learned from",
    }
    left_out = [f"{n:,} {reasons[reason]}" for reason, n in evaluation["left_out"].items() if n]
    return [
        f"Asking: {evaluation['cases']:,} cases of {source}{_filtered(asking)}."
        + (f" Left out: {', '.join(left_out)}." if left_out else ""),
        f"Answering: {evaluation['answering']:,} cases of {against or source}"
        f"{_filtered(evaluation['filter'])}, less each query's own patient.",
        f"Diagnoses go by {evaluation['by']}.",
    ]


def legend(evaluation: Json) -> str:
    return (
        "In brackets are 95% intervals over resampled patients. For accuracy, sensitivity and "
        f"specificity a diagnosis is called when at least {evaluation['calling_share']:.0%} "
        "of the neighbors have it."
    )


def retrieval_table(evaluation: Json) -> Table:
    name = f"precision@{evaluation['limit']}"
    return [
        ["Retrieval", "score", "chance"],
        [name, _interval(evaluation["precision"]), f"{evaluation['chance']:.3f}"],
        [
            f"balanced {name}",
            _interval(evaluation["balanced_precision"]),
            f"{evaluation['balanced_chance']:.3f}",
        ],
    ]


def precision_table(evaluation: Json) -> Table:
    return [["Diagnosis", "lesions", f"precision@{evaluation['limit']}", "chance"]] + [
        [name, f"{own['lesions']:,}", _interval(own["precision"]), f"{own['chance']:.3f}"]
        for name, own in evaluation["diagnoses"].items()
    ]


def diagnosis_table(evaluation: Json) -> Table:
    measures, scored = ("accuracy", "sensitivity", "specificity"), evaluation["diagnoses"]
    if evaluation["malignant"]:
        scored = {"malignant, against benign": evaluation["malignant"], **scored}
    return [["Diagnosis", "AUC", *measures]] + [
        [name, *(_interval(own[measure]) for measure in ("auc", *measures))]
        for name, own in scored.items()
    ]


def threshold_table(evaluation: Json, name: str, most: int | None = None) -> Table:
    """With `most`, no more than so many thresholds, evenly spaced."""
    rows, measures = evaluation["thresholds"][name], ("sensitivity", "specificity", "ppv", "npv")
    return [[f"Calling {name} from", "sensitivity", "specificity", "PPV", "NPV"]] + [
        [
            f"{row['neighbors']} of {evaluation['limit']}",
            *("-" if row[measure] is None else f"{row[measure]:.3f}" for measure in measures),
        ]
        for row in rows[:: -(-len(rows) // (most or len(rows)))]
    ]


def chief_thresholds(evaluation: Json) -> list[str]:
    return [name for name in _FOUND if name in evaluation["thresholds"]]


def evidence_table(evaluation: Json) -> Table:
    return [["Evidence", "AUC", "calibration error"]] + [
        [name, _interval(own["auc"]), f"{own['calibration_error']:.3f}"]
        for name, own in evaluation["evidence"]["scores"].items()
    ]


def evidence_summary(evaluation: Json) -> str:
    evidence = evaluation["evidence"]
    reasons = [f"{n:,} ({_WITHHELD.get(why, why)})" for why, n in evidence["withheld"].items()]
    withheld = f" Queries without: {', '.join(reasons)}." if reasons else ""
    return f"{evidence['answered']:.0%} of the cases get evidence.{withheld}"


def missed_summary(evaluation: Json, listed: int) -> str:
    missed = evaluation["missed"]
    some = f" These {listed} had the fewest." if listed < missed["count"] else ""
    return (
        f"{missed['count']:,} of {missed['melanomas']:,} melanoma cases were missed: under "
        f"{evaluation['calling_share']:.0%} of their neighbors were melanomas.{some}"
    )


def missed_table(evaluation: Json, most: int | None = None) -> Table:
    return [["Missed", "diagnosis", "melanomas", "malignant", "nearest"]] + [
        [
            case["id"],
            case["diagnosis"],
            *(f"{case[count]} of {evaluation['limit']}" for count in ("melanomas", "malignant")),
            ", ".join(near["diagnosis"] for near in case["nearest"]),
        ]
        for case in evaluation["missed"]["cases"][:most]
    ]


def mean_auc(scores: Json) -> float:
    return fmean(diagnosis["auc"]["value"] for diagnosis in scores["diagnoses"].values())


def feature_table(evaluation: Json) -> Table:
    """Each feature alone, the best first."""
    features, limit = evaluation["features"], evaluation["limit"]
    rows = [["Feature alone", "weight", f"precision@{limit}", "balanced", "mean AUC"]]
    for name in sorted(features, key=lambda name: -features[name]["balanced_precision"]["value"]):
        own = features[name]
        precisions = _interval(own["precision"]), _interval(own["balanced_precision"])
        weight = evaluation["weights"][name]
        rows.append([name, f"{weight:.3f}", *precisions, f"{mean_auc(own):.3f}"])
    return rows


def evaluation_text(evaluation: Json) -> str:
    makers = [retrieval_table, precision_table, diagnosis_table]
    makers += [feature_table] if evaluation["features"] else []
    tables = [aligned(make(evaluation)) for make in makers]
    for name in chief_thresholds(evaluation):
        tables.append(aligned(threshold_table(evaluation, name, _PRINTED_THRESHOLDS)))
    if evaluation["missed"]["melanomas"]:
        rows = missed_table(evaluation, _PRINTED_MISSES)
        tables += [missed_summary(evaluation, len(rows) - 1), *[aligned(rows)] * (len(rows) > 1)]
    tables.append(evidence_summary(evaluation))
    if evaluation["evidence"]["scores"]:
        tables.append(aligned(evidence_table(evaluation)))
    notes = _lines([legend(evaluation), PREDICTIVE_VALUES, *evaluation["notes"]])
    return "\n\n".join([_lines([headline(evaluation), *scope(evaluation)]), *tables, notes])


def feedback_text(evaluation: Json) -> str:
    name, tables = f"precision@{evaluation['limit']}", []
    for part, title in _RESULTS.items():
        rows = [[title, "same diagnosis", name, f"balanced {name}"]]
        for method, scores in evaluation["methods"].items():
            own = scores[part]
            count = f"{own['same_diagnosis']:,} of {own['neighbors']:,}"
            precisions = _interval(own["precision"]), _interval(own["balanced_precision"])
            rows.append([_BEFORE_VOTES.get(method, method), count, *precisions])
        tables.append(aligned(rows))
    method = (
        "Each case voted once on those it was shown: 3 for its own diagnosis, else 0. "
        "In brackets are 95% intervals over resampled patients."
    )
    return "\n\n".join([headline(evaluation), *tables, _lines([method, *evaluation["notes"]])])


def fit_text(collection: Json) -> str:
    fit = collection["fit"]
    both = fit["before"], fit["after"]
    rows = [
        ["", "descriptor's weights", "fitted, cross-validated"],
        ["precision@10", *(_interval(scores["precision"]) for scores in both)],
        ["balanced precision@10", *(_interval(scores["balanced_precision"]) for scores in both)],
    ]
    for name in fit["before"]["diagnoses"]:
        rows.append([f"AUC, {name}", *(_interval(s["diagnoses"][name]["auc"]) for s in both)])
    for name, found in fit["found"].items():
        counts = (f"{found[when]:,} of {found['queries']:,}" for when in ("before", "after"))
        rows.append([_FOUND[name], *counts])
    gain = f"Balanced precision: {fit['gain']:+.3f}, standard error {fit['standard_error']:.3f}."
    if fit["accepted"]:
        weights = collection["weights"]
        heaviest = sorted(filter(weights.get, weights), key=weights.get, reverse=True)[:_HEAVIEST]
        outcome = [
            "The fitted weights are now in force; `cornerpoint fit --undo` takes them back.",
            f"The heaviest: {', '.join(f'{name} {weights[name]:.2f}' for name in heaviest)}.",
        ]
    else:
        outcome = [_REFUSALS[fit["refusal"]]]
    return f"{aligned(rows)}\n\n{_lines([gain, *outcome, *fit['notes']])}"


def undo_text(was_fitted: bool, collection: Json) -> str:
    if not was_fitted:
        return "There is no fit to undo."
    earlier = "those of the fit before it" if collection["fitted"] else "the descriptor's"
    return f"Undid the latest fit. The weights are {earlier}."


def _filtered(wanted: Json | None) -> str:
    text = json.dumps(wanted, ensure_ascii=False)
    shown = text if len(text) <= _FILTER_LENGTH else f"{text[:_FILTER_LENGTH]}…"
    return f" that pass {shown}" if wanted else ""


def _interval(estimate: Json) -> str:
    return "{value:.3f} [{low:.3f}, {high:.3f}]".format_map(estimate)


def _lines(sentences: Iterable[str]) -> str:
    return "\n".join(map(plain, sentences))
