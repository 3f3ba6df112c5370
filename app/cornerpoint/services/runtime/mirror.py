"""A collection in memory: a cache that follows the database, revision by revision."""

import threading
from dataclasses import dataclass

from cornerpoint.descriptor.calibration import Calibration
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.errors import NotFoundError
from cornerpoint.index.cases import CaseIndex
from cornerpoint.services.runtime.defaults import CollectionDefaults
from cornerpoint.services.runtime.diagram_cache import DiagramCache
from cornerpoint.services.runtime.statistics import Statistics
from cornerpoint.storage import cases, collections
from cornerpoint.storage.collections import CollectionRecord
from cornerpoint.storage.database import Database

_FEW_REVISIONS = 8


def no_such_collection(name: str) -> NotFoundError:
    return NotFoundError(f"there is no collection {name!r}")


@dataclass(frozen=True)
class View:
    """A collection at one revision. Its index may have moved on to later ones."""

    id: int
    name: str
    record: CollectionRecord
    features: FeatureSet
    index: CaseIndex
    database: Database
    defaults: CollectionDefaults
    """Its scales and default weights."""
    diagram_cache: DiagramCache


class Mirror:
    def __init__(
        self,
        database: Database,
        id: int,
        name: str,
        features: FeatureSet,
        diagram_cache: DiagramCache,
    ) -> None:
        self.id, self.name = id, name
        self._database, self._features, self._diagram_cache = database, features, diagram_cache
        self._index = CaseIndex(features.index_layout)
        self._statistics = Statistics(database, id)
        self._view: View | None = None
        self._catching_up = threading.Lock()

    def at_least(self, revision: int) -> View:
        view = self._view
        if view is None or view.record.revision < revision:
            with self._catching_up:
                view = self._view
                if view is None or view.record.revision < revision:
                    view = self._view = self._catch_up(view)
        return view

    def close(self) -> None:
        self._index.close()
        self._statistics.close()

    def _catch_up(self, old: View | None) -> View:
        features, index = self._features, self._index
        since = old.record.revision if old else -1
        with self._database.reading() as connection:
            record = collections.find(connection, self.name)
            if record is None or record.id != self.id:
                raise no_such_collection(self.name)
            if old and old.record.generation == record.generation:
                defaults = old.defaults
            else:
                calibration = Calibration.loads(record.calibration)
                defaults = CollectionDefaults(
                    features, record, calibration, index, self._statistics
                )
            # A first load that broke off may have left cases behind, so an empty index decides.
            deleted = cases.deleted_since(connection, self.id, since) if len(index) else []
            if deleted:
                index.apply([], cases.vector_rows([], features.index_layout.width), deleted)
            many, width = record.revision - since > _FEW_REVISIONS, features.layout.width
            with index.loading(record.case_count - len(index), defaults.usual_weighting):
                for labels, rows in cases.written_since(
                    connection, self.id, since, width, many=many
                ):
                    index.apply(labels, features.indexed(rows), ())
        return View(
            self.id,
            self.name,
            record,
            features,
            index,
            self._database,
            defaults,
            self._diagram_cache,
        )
