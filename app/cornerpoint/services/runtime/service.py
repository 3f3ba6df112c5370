"""What one process holds: its database, and a mirror in memory of each collection."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from cornerpoint.config import Settings
from cornerpoint.descriptor.features import FeatureSet, features_of
from cornerpoint.errors import NotFoundError
from cornerpoint.services.runtime.diagram_cache import DiagramCache
from cornerpoint.services.runtime.following import Follower
from cornerpoint.services.runtime.mirror import Mirror, View, no_such_collection
from cornerpoint.storage import collections
from cornerpoint.storage.database import Database
from cornerpoint.storage.migrating import migrate


class Target(NamedTuple):
    """A collection to read from or write to. Having one loads no vectors."""

    id: int
    name: str
    revision: int
    features: FeatureSet


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self._diagram_cache = DiagramCache()
        self._mirrors: dict[int, Mirror] = {}
        self._mirrors_lock = threading.Lock()
        self.follower = Follower(self.view)
        try:
            migrate(self.database)
        except BaseException:
            self.database.close()
            raise

    def target(self, name: str) -> Target:
        with self.database.autocommit() as connection:
            stamp = collections.stamp(connection, name)
        if stamp is None:
            self.forget(lambda mirror: mirror.name == name)
            raise no_such_collection(name)
        return Target(stamp[0], name, stamp[1], features_of(stamp[2]))

    def view(self, name: str) -> View:
        """Return the collection in memory, with every write acknowledged before this call."""
        target = self.target(name)
        with self._mirrors_lock:
            mirror = self._mirrors.get(target.id)
            is_new = mirror is None
            if mirror is None:
                mirror = Mirror(
                    self.database, target.id, name, target.features, self._diagram_cache
                )
                self._mirrors[target.id] = mirror
        if is_new:
            self.forget(lambda other: other.name == name and other.id < target.id)
        try:
            return mirror.at_least(target.revision)
        except NotFoundError:
            self.forget(lambda other: other is mirror)
            raise

    def names(self) -> list[str]:
        with self.database.autocommit() as connection:
            return collections.names(connection)

    def forget(self, gone: Callable[[Mirror], bool]) -> None:
        """Free the memory of collections that were deleted."""
        with self._mirrors_lock:
            mirrors = [self._mirrors.pop(m.id) for m in list(self._mirrors.values()) if gone(m)]
        for mirror in mirrors:
            mirror.close()

    def close(self) -> None:
        self.follower.close()
        self.forget(lambda _: True)
        self.database.close()
