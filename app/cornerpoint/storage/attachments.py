"""Queries on what a case may carry beside its vector: diagrams and pictures."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, delete, insert, select

from cornerpoint.arrays import Diagram
from cornerpoint.storage.lookups import is_listed, listing
from cornerpoint.storage.tables import diagrams, pictures

PicturePart = Literal["thumbnail", "mask", "image"]


class Pictures(NamedTuple):
    media_type: str
    thumbnail: bytes
    mask: bytes
    image: bytes


_DIAGRAMS = select(diagrams.c.case_id, diagrams.c.sizes, diagrams.c.points).where(
    diagrams.c.collection_id == bindparam("collection"), is_listed(diagrams.c.case_id)
)
_OF_CASE = (
    pictures.c.collection_id == bindparam("collection"),
    pictures.c.case_id == bindparam("id"),
)
_PICTURES = select(*(pictures.c[name] for name in Pictures._fields)).where(*_OF_CASE)
_PARTS = {
    part: select(pictures.c.media_type, pictures.c[part]).where(*_OF_CASE)
    for part in Pictures._fields[1:]
}
_INSERT_DIAGRAMS, _INSERT_PICTURES = insert(diagrams), insert(pictures)


def add_diagrams(
    connection: Connection, collection_id: int, by_case: Mapping[str, Mapping[str, Diagram]]
) -> None:
    rows = [
        {
            "collection_id": collection_id,
            "case_id": case_id,
            "sizes": orjson.dumps({name: len(points) for name, points in named.items()}).decode(),
            "points": np.concatenate(list(named.values()), dtype="<f8").tobytes(),
        }
        for case_id, named in by_case.items()
    ]
    if rows:
        connection.execute(_INSERT_DIAGRAMS, rows)


def read_diagrams(
    connection: Connection, collection_id: int, ids: Collection[str]
) -> Iterator[tuple[str, dict[str, Diagram]]]:
    """Yield (id, diagrams as they were sent), in any order, for those cases that have some."""
    with connection.execute(_DIAGRAMS, listing(collection_id, ids)) as rows:
        for case_id, sizes, blob in rows:
            points = np.frombuffer(bytearray(blob), dtype="<f8").reshape(-1, 2)
            named, start = {}, 0
            for name, size in orjson.loads(sizes).items():
                named[name] = points[start : start + size]
                start += size
            yield case_id, named


def add_pictures(
    connection: Connection, collection_id: int, by_case: Mapping[str, Pictures]
) -> None:
    rows = [
        {"collection_id": collection_id, "case_id": c, **p._asdict()} for c, p in by_case.items()
    ]
    if rows:
        connection.execute(_INSERT_PICTURES, rows)


def read_pictures(connection: Connection, collection_id: int, case_id: str) -> Pictures | None:
    row = connection.execute(_PICTURES, {"collection": collection_id, "id": case_id}).first()
    return None if row is None else Pictures(*row)


def read_picture(
    connection: Connection, collection_id: int, case_id: str, part: PicturePart
) -> tuple[str, bytes] | None:
    """Return the media type of the case's image, and the bytes of one part."""
    row = connection.execute(_PARTS[part], {"collection": collection_id, "id": case_id}).first()
    return None if row is None else (row[0], row[1])


def remove(connection: Connection, collection_id: int, ids: Collection[str]) -> None:
    for table in (diagrams, pictures) if ids else ():
        theirs = table.c.collection_id == collection_id, is_listed(table.c.case_id)
        connection.execute(delete(table).where(*theirs), listing(collection_id, ids))
