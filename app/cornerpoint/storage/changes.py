"""Queries on the record of who changed what, and when."""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Text, bindparam, cast, insert, or_, select, update

from cornerpoint.storage.erased import hashed
from cornerpoint.storage.tables import changes

_INSERT = insert(changes)
_REWRITE = update(changes).where(changes.c.number == bindparam("which"))
_ON_CASES = ("put cases", "put picture", "correct case", "correct mask")
ERASED = "erased:"
_FEW_IDS = 8


def now(shift: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + shift).isoformat(timespec="milliseconds")


def record(
    connection: Connection,
    actor: str | None,
    action: str,
    collection: str | None,
    subjects: Sequence[str] = (),
) -> None:
    what = {"action": action, "collection": collection, "subjects": list(subjects)}
    connection.execute(_INSERT, {"time": now(), "key": actor, **what})


def redacted(secret: str, case_id: str) -> str:
    return ERASED + hashed(secret, "case", case_id)


def redact(
    connection: Connection, secret: str, collection: str, case_ids: Collection[str] | None
) -> None:
    """Put hashes in the place of these cases' ids, or of all of the collection's."""
    query = select(changes.c.number, changes.c.subjects).where(
        changes.c.collection == collection, changes.c.action.in_(_ON_CASES)
    )
    if case_ids and len(case_ids) <= _FEW_IDS:  # Far quicker than parsing every row.
        text = cast(changes.c.subjects, Text)
        query = query.where(or_(*(text.contains(json.dumps(i), autoescape=True) for i in case_ids)))
    gone, rows = set(case_ids or ()), []
    for number, subjects in connection.execute(query):
        if case_ids is None:
            gone = {id for id in subjects if not id.startswith(ERASED)}
        if not gone.isdisjoint(subjects):
            kept = [redacted(secret, id) if id in gone else id for id in subjects]
            rows.append({"which": number, "subjects": kept})
    if rows:
        connection.execute(_REWRITE, rows)


def page(connection: Connection, before: int | None, limit: int) -> list[dict[str, Any]]:
    query = select(changes).order_by(changes.c.number.desc()).limit(limit)
    if before is not None:
        query = query.where(changes.c.number < before)
    names = [str(column.name) for column in changes.c]
    return [dict(zip(names, row, strict=True)) for row in connection.execute(query)]
