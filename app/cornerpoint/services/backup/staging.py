"""Collections that are filled without a name, in short transactions, and then appear whole."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from cornerpoint import limits
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.errors import ConflictError, UnavailableError
from cornerpoint.services.cases.transaction import Draft, attach
from cornerpoint.services.runtime.defaults import empty_calibration
from cornerpoint.services.runtime.loading import sweep
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage import cases, changes, collections
from cornerpoint.storage.database import Database

_BATCH_BYTES = 16 * limits.MEBIBYTE


class Stage:
    def __init__(self, database: Database, name: str) -> None:
        self._database, self.name = database, name
        self.id, self.count = 0, 0

    def begin(self, features: FeatureSet) -> None:
        descriptor, calibration = features.descriptor.model_dump_json(), empty_calibration(features)
        with self._database.writing() as connection:
            self.id = collections.create(connection, None, descriptor, calibration)
            collections.change(connection, self.id, staged=int(time.time()))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._database.writing() as connection:
            self.hold(connection)
            yield connection

    def hold(self, connection: Connection) -> None:
        if collections.advance(connection, self.id) is None:
            raise UnavailableError(f"{self.name!r} stood half made for too long, and was removed")
        collections.change(connection, self.id, staged=int(time.time()))

    def add(self, drafts: Iterable[Draft]) -> None:
        batch, size = [], 0
        for draft in drafts:
            batch.append(draft)
            size += len(draft.record.vector) + len(draft.pictures.image if draft.pictures else b"")
            size += sum(points.nbytes for points in (draft.diagrams or {}).values())
            if size >= _BATCH_BYTES or len(batch) == limits.BULK_CASES:
                self._write(batch)
                batch, size = [], 0
        self._write(batch)

    def _write(self, drafts: Sequence[Draft]) -> None:
        with self.writing() as connection:
            cases.add(connection, self.id, 0, [draft.record for draft in drafts])
            attach(connection, self.id, drafts)
        self.count += len(drafts)


@contextmanager
def staging(
    service: Service, actor: str | None, action: str, names: Sequence[str]
) -> Iterator[list[Stage]]:
    """Yield a stage for each name. They all appear at the end; after any failure, none does."""
    database = service.database
    sweep(database)
    if taken := sorted(set(names) & set(service.names())):
        raise _exists(taken)
    stages = [Stage(database, name) for name in names]
    try:
        yield stages
        with database.writing() as connection:
            for stage in stages:
                stage.hold(connection)
                shown = {"name": stage.name, "case_count": stage.count, "staged": None}
                try:
                    collections.change(connection, stage.id, **shown)
                except IntegrityError:
                    raise _exists([stage.name]) from None
                changes.record(connection, actor, action, stage.name)
    except BaseException:
        with suppress(UnavailableError), database.writing() as connection:
            collections.remove_staged(connection, time.time(), [stage.id for stage in stages])
        database.scrub()
        raise


def _exists(names: Sequence[str]) -> ConflictError:
    taken = ", ".join(map(repr, names))
    return ConflictError(f"a collection that exists is never written over: {taken}")
