"""Which stored cases show a picture that the collection's preset was fitted to."""

from collections.abc import Sequence

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.imaging.fingerprints import KnownPictures
from cornerpoint.storage import attachments, inventory
from cornerpoint.storage.database import Database

_READ_AT_ONCE = 500


class LearnedPictures:
    """Looks at a case's thumbnail once, and again only after the case has changed."""

    def __init__(self, database: Database, collection_id: int, features: FeatureSet) -> None:
        self._database, self._collection_id = database, collection_id
        self._known = features.preset.learned if features.preset else None
        self._verdicts: dict[str, tuple[int, bool]] = {}

    def among(self, ids: Sequence[str]) -> BoolArray:
        """Return shape (len(ids),). A case without a photograph cannot be recognized."""
        learned: set[str] = set()
        if self._known is not None:
            for start in range(0, len(ids), _READ_AT_ONCE):
                learned.update(self._recognized(self._known, ids[start : start + _READ_AT_ONCE]))
        return np.array([id in learned for id in ids], np.bool_)

    def _recognized(self, known: KnownPictures, ids: Sequence[str]) -> list[str]:
        with self._database.autocommit() as connection:
            cases = inventory.of_cases(connection, self._collection_id, ids)
            # A photograph always comes with its diagrams.
            revisions = {id: case.revision for id, case in cases.items() if case.sizes}
            for id, revision in revisions.items():
                if id not in self._verdicts or self._verdicts[id][0] != revision:
                    found = attachments.read_picture(
                        connection, self._collection_id, id, "thumbnail"
                    )
                    self._verdicts[id] = revision, found is not None and _shows(known, found[1])
        return [id for id in revisions if self._verdicts[id][1]]


def _shows(known: KnownPictures, thumbnail: bytes) -> bool:
    pixels = cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_COLOR_RGB)
    return pixels is not None and np.asarray(pixels, np.uint8) in known
