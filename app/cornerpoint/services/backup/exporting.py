"""Writing collections to an archive, from one snapshot of the running service."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

import orjson
from sqlalchemy import Connection

from cornerpoint.errors import UnavailableError
from cornerpoint.services.backup.members import Member, packed
from cornerpoint.services.backup.profile_rows import export_rows
from cornerpoint.services.backup.records import CASES_IN_A_PART, IMAGE_SUFFIXES, VERSION
from cornerpoint.services.runtime.service import Service, no_such_collection
from cornerpoint.storage import (
    attachments,
    cases,
    changes,
    collections,
    erased,
    inventory,
    statistics,
)
from cornerpoint.storage.cases import CaseRecord
from cornerpoint.storage.collections import CollectionRecord


def export(
    service: Service, actor: str | None, names: Sequence[str]
) -> Generator[bytes, None, None]:
    """Yield the archive's bytes. Writes go on meanwhile, and are not in it."""
    with service.database.reading() as connection:
        records = []
        for name in names:
            record = collections.find(connection, name)
            if record is None:
                raise no_such_collection(name)
            records.append(record)
        _record_export(service, actor, names)
        yield from packed(_members(connection, records))


def _record_export(service: Service, actor: str | None, names: Sequence[str]) -> None:
    # A full disk is when a backup is most wanted; the request's line in the log remains.
    with suppress(UnavailableError), service.database.writing() as connection:
        changes.record(connection, actor, "export", None, names)


def _members(connection: Connection, records: Sequence[CollectionRecord]) -> Iterator[Member]:
    manifest = {"format": "cornerpoint-archive", "version": VERSION, "created": changes.now()}
    yield "manifest.json", orjson.dumps({**manifest, "collections": [r.name for r in records]})
    for number, record in enumerate(records):
        for name, content in _collection(connection, record):
            yield f"{number}/{name}", content


def _collection(connection: Connection, record: CollectionRecord) -> Iterator[Member]:
    measured = statistics.every(connection, record.id)
    facts = {
        "descriptor": orjson.Fragment(record.descriptor),
        "case_count": record.case_count,
        **orjson.loads(record.calibration),
        "generation": record.generation,
        "changes_left": record.changes_left,
        "fits": record.fits,
        "families": orjson.Fragment(record.families),
        "erased": erased.every(connection, str(record.name)),
        "statistics": [{"name": n, "generation": g, "size": len(v)} for n, g, v in measured],
    }
    yield "collection.json", orjson.dumps(facts)
    yield "statistics.f64", b"".join(numbers.tobytes() for _, _, numbers in measured)
    for number, part in enumerate(cases.pages(connection, record.id, CASES_IN_A_PART)):
        for name, content in _part(connection, record.id, part):
            yield f"{number}/{name}", content
    yield "profiles.json", orjson.dumps(export_rows(connection, record.id))


def _part(
    connection: Connection, collection_id: int, part: Sequence[CaseRecord]
) -> Iterator[Member]:
    held = inventory.of_cases(
        connection, collection_id, [case.id for case in part if case.has_diagrams]
    )
    listed = [
        {
            "id": case.id,
            "diagnosis": case.diagnosis,
            "lesion_id": case.lesion_id,
            "patient_id": case.patient_id,
            "taken": case.taken,
            "confirmed": case.confirmed,
            "metadata": orjson.Fragment(case.metadata),
            "corrected": case.corrected,
            "picture": orjson.Fragment(case.picture or "null"),
            "diagrams": held[case.id].sizes if case.has_diagrams else {},
        }
        for case in part
    ]
    yield "cases.json", orjson.dumps({"cases": listed})
    yield "vectors.f32", b"".join(case.vector for case in part)
    for row, case in enumerate(part):
        if case.has_diagrams:
            for _, named in attachments.read_diagrams(connection, collection_id, [case.id]):
                yield f"{row}.diagrams.f64", b"".join(d.tobytes() for d in named.values())
        if case.picture and (
            pictures := attachments.read_pictures(connection, collection_id, case.id)
        ):
            yield f"{row}.thumbnail.jpg", pictures.thumbnail
            yield f"{row}.mask.png", pictures.mask
            yield f"{row}.image.{IMAGE_SUFFIXES[pictures.media_type]}", pictures.image
