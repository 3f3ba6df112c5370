"""Queries on the record of who opened which cases. It names them by keyed hashes only."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from cornerpoint.storage.tables import accesses

_PAGE_ROWS = 2_000


class AccessRecord(NamedTuple):
    time: str
    key: str | None
    action: str
    collection: str
    hashes: str | None
    """For each case `CASE` or `CASE:PATIENT`, with spaces between. None means all cases."""


def add(connection: Connection, records: Sequence[AccessRecord]) -> None:
    connection.execute(insert(accesses), [record._asdict() for record in records])


def remove_before(connection: Connection, time: str) -> None:
    connection.execute(delete(accesses).where(accesses.c.time < time))


def latest_first(connection: Connection, before: int) -> Iterator[tuple[int, AccessRecord]]:
    """Yield each record below the number `before`, with its number."""
    query = select(accesses).order_by(accesses.c.number.desc()).limit(_PAGE_ROWS)
    while rows := connection.execute(query.where(accesses.c.number < before)).all():
        for before, *fields in rows:
            yield before, AccessRecord(*fields)
