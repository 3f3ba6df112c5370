"""The values that a collection's metadata take, for building filters."""

from collections import Counter, defaultdict

import orjson

from cornerpoint.index.records import Scalar
from cornerpoint.schemas.cases import MetadataKey
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage import cases


def values_by_key(service: Service, name: str, key: str | None, limit: int) -> list[MetadataKey]:
    """Return the commonest key first. Lists and objects are left out, as filters leave them."""
    target = service.target(name)
    counts: dict[str, Counter[tuple[bool, Scalar]]] = defaultdict(Counter)
    with service.database.autocommit() as connection:
        for text, count in cases.metadata_counts(connection, target.id):
            for found, value in orjson.loads(text).items():
                if key in (None, found) and isinstance(value, str | int | float):
                    counts[found][isinstance(value, bool), value] += count  # To Python, 1 is true.
    keys: list[MetadataKey] = []
    for found, values in sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])):
        commonest = sorted(values.items(), key=lambda item: (-item[1], str(item[0][1])))[:limit]
        keys.append(
            {
                "key": found,
                "count": values.total(),
                "distinct": len(values),
                "values": [{"value": value, "count": count} for (_, value), count in commonest],
            }
        )
    return keys
