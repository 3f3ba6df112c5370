"""A copy of a collection under another descriptor, from its stored photographs or diagrams."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from sqlalchemy import Connection

from cornerpoint.descriptor.features import FeatureSet, features_of
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe, describe_lesion, require_every_feature
from cornerpoint.errors import located
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.services.backup.staging import staging
from cornerpoint.services.cases.transaction import Draft
from cornerpoint.services.runtime.defaults import calibration_updates
from cornerpoint.services.runtime.service import Service, no_such_collection
from cornerpoint.storage import attachments, cases, collections

_CASES_AT_A_TIME = 16


def rebuild(
    service: Service, actor: str | None, source: str, name: str, descriptor: Descriptor
) -> None:
    """Labels, pictures and masks carry over. Fits and profiles do not: the features are others."""
    new = features_of(descriptor.completed().model_dump_json())
    with (
        staging(service, actor, "rebuild collection", [name]) as (stage,),
        service.database.reading() as snapshot,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        record = collections.find(snapshot, source)
        if record is None:
            raise no_such_collection(source)
        redescribe = partial(_redescribed, features_of(record.descriptor), new)
        stage.begin(new)
        stage.add(d for old in _stored(snapshot, record.id) for d in pool.map(redescribe, old))
        with stage.writing() as connection:
            updates = calibration_updates(connection, stage.id, new, stage.count)
            collections.change(connection, stage.id, **updates)


def _stored(connection: Connection, collection_id: int) -> Iterator[list[Draft]]:
    for page in cases.pages(connection, collection_id, _CASES_AT_A_TIME):
        diagrams = dict(
            attachments.read_diagrams(connection, collection_id, [case.id for case in page])
        )
        pictures = {
            c.id: attachments.read_pictures(connection, collection_id, c.id)
            for c in page
            if c.picture
        }
        yield [Draft(case, diagrams.get(case.id, {}), pictures.get(case.id)) for case in page]


def _redescribed(old: FeatureSet, new: FeatureSet, stored: Draft) -> Draft:
    case, diagrams, pictures = stored
    row = cases.vector_rows([case.vector], old.layout.width)[0].astype(np.float64)
    # Under another preset, a diagram or a value of the same name may mean something else.
    measured_alike = new.preset is None or new.preset is old.preset
    kinds = {"extra", "value"} if measured_alike else {"extra"}
    wanted = {feature.name for feature in new if feature.kind in kinds}
    vectors = {name: row[old.columns(name)] for name in wanted if name in old.positions}
    with located(f"case {case.id!r} has no photograph or diagrams that the descriptor can use"):
        if pictures and not measured_alike:
            description = describe_lesion(new, read_lesion(pictures.image, pictures.mask), vectors)
        else:
            usable = new.diagram_names if measured_alike else ()
            kept = {name: points for name, points in (diagrams or {}).items() if name in usable}
            description = describe(new, kept, vectors)
        require_every_feature(new, description)
    vector, has_diagrams = cases.vector_bytes(description.row), bool(description.diagrams)
    record = case._replace(vector=vector, has_diagrams=has_diagrams)
    return Draft(record, description.diagrams, pictures)
