"""A collection in a service of this process, for benchmarks that need no HTTP."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.described import described
from cornerpoint.config import Settings
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.schemas.evaluation import EvaluationOptions
from cornerpoint.schemas.feedback import Feedback, FeedbackTrialOptions
from cornerpoint.schemas.search import Query
from cornerpoint.services import collections
from cornerpoint.services.cases.cases import unlabeled
from cornerpoint.services.cases.transaction import Draft, changing
from cornerpoint.services.evaluation import evaluation, feedback_trials, fitting
from cornerpoint.services.feedback import feedback
from cornerpoint.services.runtime.service import Service
from cornerpoint.services.search import search
from cornerpoint.storage.cases import CaseRecord, vector_bytes

NAME = "lesions"


class Collection:
    """Calls what the routes call."""

    def __init__(self, service: Service) -> None:
        self.service = service

    @property
    def view(self):
        return self.service.view(NAME)

    def add(self, records: Iterable[CaseRecord]) -> None:
        with changing(self.service, self.service.target(NAME), None, "add cases") as change:
            change.store([Draft(record) for record in records], {})

    def search(self, **query):
        return search.search(self.service, NAME, Query(**query))

    def feedback(self, votes, **query):
        return feedback.apply_feedback(self.service, None, NAME, Feedback(votes=votes, **query))

    def evaluate(self, **options):
        return evaluation.evaluate(self.service, NAME, EvaluationOptions(**options))

    def evaluate_feedback(self, **options):
        trial = FeedbackTrialOptions(**options)
        return feedback_trials.evaluate_feedback(self.service, NAME, trial)["methods"]

    def fit(self):
        return fitting.fit(self.service, None, NAME)


@contextmanager
def empty_collection(**descriptor) -> Iterator[Collection]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Service(Settings(data_dir=Path(folder), database_url=None))) as service,
    ):
        collections.create(service, None, NAME, Descriptor(**descriptor))
        yield Collection(service)


def unseen_samples(dataset: str) -> list[datasets.Sample]:
    """Return the pictures that no tuning has looked at."""
    return [one for one in getattr(datasets, dataset)() if dataset == "ph2" or one.held_out]


@contextmanager
def public_collection(
    dataset: str,
    samples: Sequence[datasets.Sample],
    vectors: dict[str, dict[str, np.ndarray]] | None = None,
    **descriptor,
) -> Iterator[Collection]:
    """`vectors`, by case id and then by feature, add to the preset's or take their place."""
    ids = [sample.id for sample in getattr(datasets, dataset)()]
    measured = dict(zip(ids, described(dataset, descriptor["preset"]), strict=True))
    with empty_collection(**descriptor) as collection:
        features, records = collection.view.features, []
        for sample in samples:
            diagrams, values = measured[sample.id]
            row = describe(features, diagrams, {**values, **(vectors or {}).get(sample.id, {})}).row
            labels = {"diagnosis": sample.diagnosis, "lesion_id": sample.lesion_id}
            records.append(unlabeled(sample.id, vector_bytes(row))._replace(**labels))
        collection.add(records)
        yield collection
