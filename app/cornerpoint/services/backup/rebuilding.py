"""A copy of a collection under another descriptor, from its stored photographs or diagrams."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sqlalchemy import Connection

from cornerpoint.descriptor.features import features_of
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.services.backup.staging import staging
from cornerpoint.services.cases.redescribing import CASES_AT_A_TIME, redescribed, with_attachments
from cornerpoint.services.cases.transaction import Draft
from cornerpoint.services.runtime.defaults import calibration_updates
from cornerpoint.services.runtime.service import Service, no_such_collection
from cornerpoint.storage import cases, collections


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
        redescribe = partial(redescribed, features_of(record.descriptor), new)
        stage.source = source
        stage.begin(new)
        stage.add(d for old in _stored(snapshot, record.id) for d in pool.map(redescribe, old))
        with stage.writing() as connection:
            updates = calibration_updates(connection, stage.id, new, stage.count)
            collections.change(connection, stage.id, families=record.families, **updates)


def _stored(connection: Connection, collection_id: int) -> Iterator[list[Draft]]:
    for page in cases.pages(connection, collection_id, CASES_AT_A_TIME):
        yield with_attachments(connection, collection_id, page)
