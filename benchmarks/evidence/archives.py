"""Collections of the public pictures that the default preset never learned from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from benchmarks import datasets
from benchmarks.fixtures.described import described
from benchmarks.fixtures.in_process import NAME, Collection, empty_collection
from cornerpoint.arrays import Float32Array
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.presets import DEFAULT_PRESET
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.schemas.evaluation import Evaluation, EvaluationOptions
from cornerpoint.services import collections
from cornerpoint.services.cases.cases import unlabeled
from cornerpoint.services.cases.transaction import Draft, changing
from cornerpoint.services.evaluation.evaluation import evaluate
from cornerpoint.storage.cases import CaseRecord, vector_bytes

_ASKING = "asking"


@cache
def stored_rows() -> dict[str, Float32Array]:
    features, measured = (
        FeatureSet(Descriptor().completed()),
        described("set_aside", DEFAULT_PRESET),
    )
    pairs = zip(datasets.set_aside(), measured, strict=True)
    return {sample.id: describe(features, *own).row for sample, own in pairs}


def _records(samples: Sequence[datasets.Sample]) -> list[CaseRecord]:
    return [
        unlabeled(one.id, vector_bytes(stored_rows()[one.id]))._replace(
            diagnosis=one.diagnosis,
            lesion_id=one.lesion_id,
        )
        for one in samples
    ]


@contextmanager
def archive_of(samples: Sequence[datasets.Sample]) -> Iterator[Collection]:
    with empty_collection() as archive:
        archive.add(_records(samples))
        yield archive


def scored_against(archive: Collection, samples: Sequence[datasets.Sample]) -> Evaluation:
    service = archive.service
    collections.create(service, None, _ASKING, Descriptor())
    with changing(service, service.target(_ASKING), None, "add cases") as change:
        change.store([Draft(record) for record in _records(samples)], {})
    scores = evaluate(service, _ASKING, EvaluationOptions(against=NAME))
    collections.delete(service, None, _ASKING)
    return scores
