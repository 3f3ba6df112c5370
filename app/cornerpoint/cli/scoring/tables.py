"""Scores as tables of text, which the terminal and the HTML report both show."""

from collections.abc import Iterable

from cornerpoint.cli.columns import aligned
from cornerpoint.cli.terminal import plain
from cornerpoint.client import Json

Table = list[list[str]]
"""The first row is the header."""

_HEAVIEST = 8
_BEFORE_VOTES = {"sum": "no votes, by sum", "max": "no votes, by max"}
_RESULTS = {"all": "All results", "unseen": "Not shown before"}


def headline(evaluation: Json) -> str:
    cases, limit = evaluation["cases"], evaluation["limit"]
    asked = f"{evaluation['queries']:,} out of {cases:,}" if evaluation["sampled"] else f"{cases:,}"
    return f"The {limit} nearest other lesions of each of {asked} labeled cases."


def legend(evaluation: Json) -> str:
    return (
        "In brackets are 95% intervals over resampled lesions. For accuracy, sensitivity and "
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
    measures = ("accuracy", "sensitivity", "specificity")
    return [["Diagnosis", "AUC", *measures]] + [
        [name, *(_interval(own[measure]) for measure in ("auc", *measures))]
        for name, own in evaluation["diagnoses"].items()
    ]


def feature_table(evaluation: Json) -> Table:
    """Each feature alone, the best first."""
    features, limit = evaluation["features"], evaluation["limit"]
    rows = [["Feature alone", "weight", f"precision@{limit}", "balanced", "mean AUC"]]
    for name in sorted(features, key=lambda name: -features[name]["balanced_precision"]["value"]):
        own = features[name]
        aucs = [diagnosis["auc"]["value"] for diagnosis in own["diagnoses"].values()]
        precisions = _interval(own["precision"]), _interval(own["balanced_precision"])
        weight = evaluation["weights"][name]
        rows.append([name, f"{weight:.3f}", *precisions, f"{sum(aucs) / len(aucs):.3f}"])
    return rows


def evaluation_text(evaluation: Json) -> str:
    makers = [retrieval_table, precision_table, diagnosis_table]
    makers += [feature_table] if evaluation["features"] else []
    tables = [aligned(make(evaluation)) for make in makers]
    notes = _lines([legend(evaluation), *evaluation["notes"]])
    return "\n\n".join([headline(evaluation), *tables, notes])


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
        "In brackets are 95% intervals over resampled lesions."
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
    gain = f"Balanced precision: {fit['gain']:+.3f}, standard error {fit['standard_error']:.3f}."
    if fit["accepted"]:
        weights = collection["weights"]
        heaviest = sorted(filter(weights.get, weights), key=weights.get, reverse=True)[:_HEAVIEST]
        outcome = [
            "The fitted weights are now in force; `cornerpoint fit --undo` takes them back.",
            f"The heaviest: {', '.join(f'{name} {weights[name]:.2f}' for name in heaviest)}.",
        ]
    else:
        outcome = ["That is no better than luck, so the weights stay as they were."]
    return f"{aligned(rows)}\n\n{_lines([gain, *outcome, *fit['notes']])}"


def undo_text(was_fitted: bool, collection: Json) -> str:
    if not was_fitted:
        return "There is no fit to undo."
    earlier = "those of the fit before it" if collection["fitted"] else "the descriptor's"
    return f"Undid the latest fit. The weights are {earlier}."


def _interval(estimate: Json) -> str:
    return "{value:.3f} [{low:.3f}, {high:.3f}]".format_map(estimate)


def _lines(sentences: Iterable[str]) -> str:
    return "\n".join(map(plain, sentences))
