"""Queries on a collection's successor: the hidden copy that an upgrade fills."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, func, select

from cornerpoint.storage.lookups import is_listed, listing
from cornerpoint.storage.tables import cases


def count(connection: Connection, successor: int) -> int:
    counting = select(func.count()).where(cases.c.collection_id == successor)
    return connection.execute(counting).scalar_one()


def lacking(
    connection: Connection, collection_id: int, successor: int, after: str, limit: int
) -> list[str]:
    """Return, in order, the first ids past `after` that the successor does not have."""
    copies = cases.alias()
    copied = exists().where(copies.c.collection_id == successor, copies.c.id == cases.c.id)
    query = select(cases.c.id).where(cases.c.collection_id == collection_id, cases.c.id > after)
    return list(connection.scalars(query.where(~copied).order_by(cases.c.id).limit(limit)))


def without_photograph(connection: Connection, collection_id: int) -> list[str]:
    bare = cases.c.collection_id == collection_id, cases.c.picture.is_(None)
    return list(connection.scalars(select(cases.c.id).where(*bare).order_by(cases.c.id)))


def discard(connection: Connection, successor: int, ids: Collection[str]) -> None:
    copies = cases.c.collection_id == successor, is_listed(cases.c.id)
    connection.execute(delete(cases).where(*copies), listing(successor, ids))
