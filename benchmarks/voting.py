"""What the feedback benchmarks share: a service in this process, and simulated votes."""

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
from cornerpoint.schemas.feedback import Feedback
from cornerpoint.schemas.search import Query
from cornerpoint.services import collections, feedback, search
from cornerpoint.services.changing import Draft, changing
from cornerpoint.services.service import Service
from cornerpoint.services.cases import unlabeled
from cornerpoint.storage.cases import CaseRecord, vector_bytes

NAME = "lesions"


class Collection:
    """Calls what the routes call, without HTTP."""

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
        return feedback.give(self.service, None, NAME, Feedback(votes=votes, **query))


@contextmanager
def empty_collection(**descriptor) -> Iterator[Collection]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Service(Settings(data_dir=Path(folder), database_url=None))) as service,
    ):
        collections.create(service, None, NAME, Descriptor(**descriptor))
        yield Collection(service)


@contextmanager
def public_collection(dataset: str, preset: str, **descriptor) -> Iterator[Collection]:
    with empty_collection(preset=preset, **descriptor) as collection:
        features, samples = collection.view.features, getattr(datasets, dataset)()
        collection.add(
            unlabeled(sample.id, vector_bytes(describe(features, *measured).row))._replace(
                diagnosis=sample.diagnosis, lesion_id=sample.lesion_id
            )
            for sample, measured in zip(samples, described(dataset, preset), strict=True)
        )
        yield collection


def held_out_lesions() -> list[datasets.Sample]:
    """Return one picture of each lesion of HAM10000 that no tuning has looked at."""
    return list({one.lesion_id: one for one in datasets.ham10000() if one.held_out}.values())


def by_diagnosis(neighbors, diagnosis: str):
    return [{"id": one["id"], "vote": 3 * (one["diagnosis"] == diagnosis)} for one in neighbors]


def balanced(values: Sequence, samples: Sequence[datasets.Sample]):
    """Average within each diagnosis, and then over diagnoses."""
    diagnoses = np.array([sample.diagnosis for sample in samples])
    return np.mean([np.array(values)[diagnoses == d].mean(axis=0) for d in set(diagnoses)], axis=0)
