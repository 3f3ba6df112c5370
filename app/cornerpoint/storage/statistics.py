"""Queries on numbers that are measured once for each calibration, so that replicas agree."""

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from cornerpoint.arrays import FloatArray
from cornerpoint.storage.tables import collections, statistics


def read(connection: Connection, collection_id: int, name: str) -> tuple[int, FloatArray] | None:
    """Return the latest numbers of this name, and the generation that they were measured in."""
    query = select(statistics.c.generation, statistics.c.numbers).where(
        statistics.c.collection_id == collection_id, statistics.c.name == name
    )
    row = connection.execute(query).first()
    return None if row is None else (row[0], np.frombuffer(row[1], dtype="<f8").copy())


def every(connection: Connection, collection_id: int) -> list[tuple[str, int, FloatArray]]:
    query = select(statistics).where(statistics.c.collection_id == collection_id)
    rows = connection.execute(query.order_by(statistics.c.name))
    return [(row.name, row.generation, np.frombuffer(row.numbers, dtype="<f8")) for row in rows]


def keep_first(
    connection: Connection, collection_id: int, name: str, generation: int, numbers: FloatArray
) -> FloatArray:
    """Store `numbers`, unless another process was quicker. Return those that stand."""
    locked = select(collections.c.id).where(collections.c.id == collection_id).with_for_update()
    if connection.execute(locked).first() is None:
        return numbers
    stored = read(connection, collection_id, name)
    if stored and stored[0] >= generation:
        return stored[1] if stored[0] == generation else numbers
    same = statistics.c.collection_id == collection_id, statistics.c.name == name
    connection.execute(delete(statistics).where(*same))
    blob = numbers.astype("<f8").tobytes()
    values = {
        "collection_id": collection_id,
        "name": name,
        "generation": generation,
        "numbers": blob,
    }
    connection.execute(insert(statistics), values)
    return numbers
