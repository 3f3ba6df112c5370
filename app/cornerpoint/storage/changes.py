"""Queries on the record of who changed what, and when."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from cornerpoint.storage.tables import changes

_INSERT = insert(changes)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def record(
    connection: Connection,
    actor: str | None,
    action: str,
    collection: str | None,
    subjects: Sequence[str] = (),
) -> None:
    what = {"action": action, "collection": collection, "subjects": list(subjects)}
    connection.execute(_INSERT, {"time": now(), "key": actor, **what})


def page(connection: Connection, before: int | None, limit: int) -> list[dict[str, Any]]:
    query = select(changes).order_by(changes.c.number.desc()).limit(limit)
    if before is not None:
        query = query.where(changes.c.number < before)
    names = [str(column.name) for column in changes.c]
    return [dict(zip(names, row, strict=True)) for row in connection.execute(query)]
