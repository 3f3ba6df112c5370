"""Queries on cases: their labels and vectors."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, bindparam, delete, insert, null, select, update

from cornerpoint.arrays import Float32Array
from cornerpoint.index.records import LabelFields, Labels
from cornerpoint.storage.tables import cases, tombstones
from cornerpoint.validation import folded

_CHUNK_CASES = 1024


class CaseRecord(NamedTuple):
    id: str
    diagnosis: str | None
    lesion_id: str | None
    metadata: str
    corrected: bool
    has_diagrams: bool
    picture: str | None
    """What is known of its photograph, as JSON."""
    vector: bytes


_OWN = cases.c.collection_id == bindparam("collection")
_NAMED = cases.c.id.in_(bindparam("ids"))
_RECORDS = select(*(cases.c[name] for name in CaseRecord._fields)).where(_OWN)
_FIND = _RECORDS.where(_NAMED)
_INSERT = insert(cases)
_UPDATE = update(cases).where(_OWN, cases.c.id == bindparam("case_id"))
_SPELLING = (
    select(cases.c.diagnosis, cases.c.id)
    .where(_OWN, cases.c.diagnosis_key == bindparam("key"))
    .limit(2)
)
_OWN_TOMBSTONE = tombstones.c.collection_id == bindparam("collection")
_UNBURY = delete(tombstones).where(_OWN_TOMBSTONE, tombstones.c.case_id.in_(bindparam("ids")))
_DELETED = select(tombstones.c.case_id).where(
    _OWN_TOMBSTONE, tombstones.c.revision > bindparam("since")
)
_WRITTEN = (
    select(*(cases.c[name] for name in Labels._fields), cases.c.vector)
    .where(_OWN, cases.c.revision > bindparam("since"))
    .order_by(cases.c.revision)
)


def vector_bytes(row: Float32Array) -> bytes:
    return row.astype("<f4", copy=False).tobytes()


def vector_rows(vectors: Iterable[bytes], width: int) -> Float32Array:
    """Return shape (n, width), writable, as the compiled kernels expect."""
    return np.frombuffer(bytearray().join(vectors), dtype="<f4").reshape(-1, width)


def find(connection: Connection, collection_id: int, ids: Collection[str]) -> dict[str, CaseRecord]:
    rows = connection.execute(_FIND, {"collection": collection_id, "ids": list(ids)})
    return {row[0]: CaseRecord(*row) for row in rows}


def page(
    connection: Connection,
    collection_id: int,
    after: str,
    limit: int,
    *,
    diagnosis: str | None = None,
    lesion_id: str | None = None,
    with_vectors: bool = True,
) -> list[CaseRecord]:
    """Return the first cases, in the order of their ids, that come after the id `after`."""
    query: Select[*tuple[Any, ...]] = _RECORDS
    if not with_vectors:
        query = query.with_only_columns(*list(query.selected_columns)[:-1], null())
    if diagnosis is not None:
        query = query.where(cases.c.diagnosis_key == folded(diagnosis))
    if lesion_id is not None:
        query = query.where(cases.c.lesion_id == lesion_id)
    query = query.where(cases.c.id > after).order_by(cases.c.id).limit(limit)
    return [CaseRecord(*row) for row in connection.execute(query, {"collection": collection_id})]


def pages(connection: Connection, collection_id: int, size: int) -> Iterator[list[CaseRecord]]:
    after = ""
    while records := page(connection, collection_id, after, size):
        yield records
        after = records[-1].id


def sample(connection: Connection, collection_id: int, size: int) -> list[CaseRecord]:
    """Return the first cases of a fixed shuffle, which depends on nothing but their ids."""
    query = _RECORDS.order_by(cases.c.sample_order, cases.c.id).limit(size)
    return [CaseRecord(*row) for row in connection.execute(query, {"collection": collection_id})]


def spelling(
    connection: Connection, collection_id: int, diagnosis: str, ignoring: str
) -> str | None:
    """Return how a case other than `ignoring` spells this diagnosis."""
    rows = connection.execute(
        _SPELLING, {"collection": collection_id, "key": folded(diagnosis)}
    ).all()
    return next((spelled for spelled, case_id in rows if case_id != ignoring), None)


def add(
    connection: Connection, collection_id: int, revision: int, new: Sequence[CaseRecord]
) -> None:
    if new:
        rows = [
            {**_values(case, revision), "collection_id": collection_id, "id": case.id}
            for case in new
        ]
        connection.execute(_INSERT, rows)
        connection.execute(_UNBURY, {"collection": collection_id, "ids": [case.id for case in new]})


def rewrite(
    connection: Connection, collection_id: int, revision: int, old: Sequence[CaseRecord]
) -> None:
    if old:
        rows = [
            {**_values(case, revision), "collection": collection_id, "case_id": case.id}
            for case in old
        ]
        connection.execute(_UPDATE, rows)


def remove(connection: Connection, collection_id: int, revision: int, case_id: str) -> None:
    """Delete a case with all that hangs on it, and leave a tombstone for the caches."""
    connection.execute(
        delete(cases).where(_OWN, cases.c.id == case_id), {"collection": collection_id}
    )
    grave = {"collection_id": collection_id, "case_id": case_id, "revision": revision}
    connection.execute(insert(tombstones), grave)


def deleted_since(connection: Connection, collection_id: int, revision: int) -> list[str]:
    return list(connection.scalars(_DELETED, {"collection": collection_id, "since": revision}))


def written_since(
    connection: Connection, collection_id: int, revision: int, width: int, *, many: bool
) -> Iterator[tuple[list[LabelFields], Float32Array]]:
    """Yield chunks of cases. With `many`, Postgres keeps the rest until they are asked for."""
    parameters = {"collection": collection_id, "since": revision}
    options = {"stream_results": many}
    with connection.execute(_WRITTEN, parameters, execution_options=options) as result:
        for rows in result.partitions(_CHUNK_CASES):
            *labels, vectors = zip(*rows, strict=True)
            yield list(zip(*labels, strict=True)), vector_rows(vectors, width)


def _values(case: CaseRecord, revision: int) -> dict[str, Any]:
    values = case._asdict()
    del values["id"]
    digest = hashlib.blake2s(case.id.encode(), digest_size=4).digest()
    values["sample_order"] = int.from_bytes(digest, signed=True)
    values["revision"] = revision
    values["diagnosis_key"] = case.diagnosis and folded(case.diagnosis)
    return values
