"""Queries on which diagrams cases have, which read none of their points."""

from collections.abc import Collection
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, select

from cornerpoint.storage.lookups import is_listed, listing
from cornerpoint.storage.tables import cases, diagrams


class Inventory(NamedTuple):
    revision: int
    """Of the case's last change."""
    sizes: dict[str, int]
    """The number of points in each of its diagrams."""


_OWN = cases.c.collection_id == bindparam("collection")
_OF_CASES = (
    select(cases.c.id, cases.c.revision, diagrams.c.sizes)
    .outerjoin_from(cases, diagrams)
    .where(_OWN, is_listed(cases.c.id))
)
_SHUFFLED = select(cases.c.id).join(diagrams).where(_OWN).order_by(cases.c.sample_order, cases.c.id)


def of_cases(
    connection: Connection, collection_id: int, ids: Collection[str]
) -> dict[str, Inventory]:
    """Unknown ids are left out."""
    rows = connection.execute(_OF_CASES, listing(collection_id, ids))
    return {id: Inventory(revision, orjson.loads(sizes or "{}")) for id, revision, sizes in rows}


def sample_with_diagrams(connection: Connection, collection_id: int, size: int) -> list[str]:
    """Return the ids that come first in the collection's fixed shuffle."""
    return list(connection.scalars(_SHUFFLED.limit(size), {"collection": collection_id}))
