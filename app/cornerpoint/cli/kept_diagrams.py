"""Asks a collection which diagrams, of which dimensions, it was made from."""

from collections.abc import Sequence

from cornerpoint.client import Client
from cornerpoint.ingest.dimensions import METADATA_KEY, NOTHING_KEPT, Kept


def kept_diagrams(client: Client, collection: str, features: Sequence[str]) -> Kept:
    if not features:
        return NOTHING_KEPT
    # A search, since not every key may list cases.
    cases = client.search(collection, diagrams={features[0]: []})["neighbors"]
    said = [case["metadata"][METADATA_KEY] for case in cases if METADATA_KEY in case["metadata"]]
    return Kept.of(features, said[0] if said and said.count(said[0]) == len(said) else None)
