"""Scoring the evidence that a trial's queries would get, had nothing been fitted to them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cornerpoint.descriptor.distance import Distance
from cornerpoint.learning.fitting import FOLDS
from cornerpoint.learning.metrics import RESAMPLES, resampled
from cornerpoint.learning.reliability import Reliability, reliability
from cornerpoint.schemas.evaluation import EvidenceScores
from cornerpoint.schemas.evidence import MALIGNANT, Evidence, Reason
from cornerpoint.services.evaluation.trials import Trial
from cornerpoint.services.evidence.account import Grounds, account_of, grounds_for
from cornerpoint.services.evidence.probes import search_neighborhood, search_probes
from cornerpoint.services.evidence.reference import fit_reference, measured_reference
from cornerpoint.services.search.queries import selection_of

_LEAST_PROBES = 10


def score_evidence(trial: Trial, distances_by_fold: Sequence[Distance]) -> EvidenceScores:
    """`distances_by_fold` are the collection's own: fitted without each fold, or the only one."""
    view, (cases, stands_for) = trial.question.view, trial.queries
    by_fold = _grounds_by_fold(trial)
    if isinstance(by_fold, str):
        return {"answered": 0.0, "withheld": {by_fold: len(cases)}, "scores": {}}

    given: dict[int, dict[str, Evidence]] = {}
    withheld: Counter[Reason] = Counter()
    for place, question in trial.questions(distances_by_fold):
        grounds = by_fold[trial.folds[cases[place]]]
        classes, weighting = grounds.census.classes, view.defaults.approximate(question.distance)
        near = search_neighborhood(view, classes, question.row, question.selection, weighting)
        account = account_of(view, grounds, near)
        if account["evidence"] is not None:
            given[place] = account["evidence"]
        elif account["evidence_reason"]:
            withheld[account["evidence_reason"]] += 1
    return {
        "answered": float(stands_for[list(given)].sum() / stands_for.sum()),
        "withheld": dict(withheld.most_common()),
        "scores": _scores(trial, given) if given else {},
    }


def _grounds_by_fold(trial: Trial) -> list[Grounds] | Reason:
    view, options = trial.question.view, trial.question.options
    if not options.evidence:
        return "not-asked"
    grounds = grounds_for(view, selection_of(view, options.filter), measured_reference)
    if isinstance(grounds, str):
        return grounds
    if view is not trial.source:
        return [grounds] * FOLDS
    census = grounds.reference.census
    probes = search_probes(view, census.classes)
    folds = trial.folds[[trial.positions.get(id, 0) for id in probes.ids]]
    rests = [probes.take(folds != fold) for fold in range(FOLDS)]
    if min(len(rest.ids) for rest in rests) < _LEAST_PROBES:
        return "too-few-cases"
    return [grounds._replace(reference=fit_reference(census, rest)) for rest in rests]


def _scores(trial: Trial, given: dict[int, dict[str, Evidence]]) -> dict[str, Reliability]:
    cases, stands_for = trial.queries.cases[list(given)], trial.queries.stands_for[list(given)]
    families, natures = trial.by_family.take(cases), trial.by_nature.take(cases)
    weights = stands_for[:, None] * resampled(families.patients, families.diagnoses, RESAMPLES)
    names = sorted(next(iter(given.values())), key=lambda name: (name != MALIGNANT, name))
    scores = {}
    for name in names:
        cohort = natures if name == MALIGNANT else families
        positive = np.array(cohort.names)[cohort.diagnoses] == name
        if positive.any() and not positive.all():
            shares = np.array([evidence[name]["share"] for evidence in given.values()])
            scores[name] = reliability(shares, positive, weights)
    return scores
