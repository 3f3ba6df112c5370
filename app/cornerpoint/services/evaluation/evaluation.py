"""Scoring retrieval and diagnosis on a collection's labeled cases."""

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.learning.fitting import FOLDS
from cornerpoint.learning.metrics import CALLING_SHARE, Scores
from cornerpoint.schemas.evaluation import Evaluation, EvaluationOptions
from cornerpoint.services.evaluation.fitting import cross_validated_neighbors, learn
from cornerpoint.services.evaluation.trials import Trial, plan
from cornerpoint.services.runtime.service import Service

# Weights sum to 1. A copy that was rounded for reading moves less than this share of them.
_SAME_WEIGHTS = 0.02


def evaluate(service: Service, name: str, options: EvaluationOptions) -> Evaluation:
    view = service.view(name)
    trial = plan(view, options)
    distance, notes = trial.question.distance, trial.notes()
    in_force = view.defaults.distance.weights
    is_fitted = bool(view.record.fits) and _alike(distance.weights, in_force)
    if is_fitted:
        fitted = learn(trial)
        neighbors = cross_validated_neighbors(trial, fitted)
        notes.append(
            f"The weights were fitted on this collection, so the scores are {FOLDS}-fold "
            "cross-validated: each case asked under weights fitted without its lesion."
        )
        if not _alike(fitted.weights, in_force):
            notes.append("The cases have changed since the fit. These scores are of a new one.")
    else:
        neighbors = trial.neighbors(distance)
        if options.profile and options.weights is None and not _alike(distance.weights, in_force):
            notes.append("The profile was taught on these very cases, which may flatter it.")
    return Evaluation(
        **vars(trial.score(neighbors)),
        collection=name,
        limit=options.limit,
        calling_share=CALLING_SHARE,
        cases=trial.cases,
        queries=len(trial.queries.cases),
        sampled=trial.sampled,
        cross_validated=is_fitted,
        weights=view.features.named(distance.weights),
        combine=distance.combine,
        color_metric=distance.color_metric,
        reranked=options.rerank is not None,
        features=_each_feature_alone(trial) if options.per_feature else {},
        notes=notes,
    )


def _each_feature_alone(trial: Trial) -> dict[str, Scores]:
    distance = trial.question.distance
    return {
        name: trial.score(trial.neighbors(distance.reweighted(alone)))
        for name, alone in zip(distance.features.names, np.eye(len(distance.weights)), strict=True)
    }


def _alike(weights: FloatArray, others: FloatArray) -> bool:
    return bool(np.abs(weights - others).sum() / 2 < _SAME_WEIGHTS)
