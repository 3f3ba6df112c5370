"""Costly numbers about a collection, measured when first needed and then shared by all replicas."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from cornerpoint.arrays import FloatArray
from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.storage import cases, statistics
from cornerpoint.storage.cases import CaseRecord
from cornerpoint.storage.database import Database

Measuring = Callable[[], FloatArray]
"""Returns a flat array."""

_log = logging.getLogger(__name__)


class Statistics:
    def __init__(self, database: Database, collection_id: int) -> None:
        self._database, self._id = database, collection_id
        self._known: dict[str, tuple[int, FloatArray]] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._workers: dict[str, threading.Thread] = {}
        self._starting = threading.Lock()
        self._is_open = True

    def sample(self, size: int) -> list[CaseRecord]:
        """Return the collection's seeded sample of cases."""
        with self._database.autocommit() as connection:
            return cases.sample(connection, self._id, size)

    def current(self, name: str, generation: int, measuring: Measuring) -> FloatArray:
        """Return the numbers of this generation, measuring them if no process has."""
        known = self._known.get(name)
        if known is None or known[0] < generation:
            with self._locks[name]:
                known = self._latest(name, generation)
                if known is None or known[0] < generation:
                    numbers = measuring()
                    # A search still answers when the disk is full.
                    with suppress(UnavailableError), self._database.writing() as connection:
                        numbers = statistics.keep_first(
                            connection, self._id, name, generation, numbers
                        )
                    known = self._known[name] = generation, numbers
        return known[1]

    def recent(self, name: str, generation: int, measuring: Measuring) -> FloatArray | None:
        """Return the latest numbers at once, and renew them in the background if they are old."""
        with self._starting:
            worker = self._workers.get(name)
            if worker and worker.is_alive():
                known = self._known.get(name)
            else:
                known = self._latest(name, generation)
                if known is None or known[0] < generation:
                    task = (name, generation, measuring)
                    worker = threading.Thread(target=self._renew, args=task, daemon=True)
                    self._workers[name] = worker
                    worker.start()
        return None if known is None else known[1]

    def require_open(self) -> None:
        """Call it between the steps of a long measurement, so that `close` can cut it short."""
        if not self._is_open:
            raise NotFoundError("the collection was deleted")

    def close(self) -> None:
        self._is_open = False
        for worker in list(self._workers.values()):
            worker.join()

    def _latest(self, name: str, generation: int) -> tuple[int, FloatArray] | None:
        known = self._known.get(name)
        if known is None or known[0] < generation:
            with self._database.autocommit() as connection:
                stored = statistics.read(connection, self._id, name)
            if stored and (known is None or stored[0] > known[0]):
                known = self._known[name] = stored
        return known

    def _renew(self, name: str, generation: int, measuring: Measuring) -> None:
        try:
            with suppress(NotFoundError):
                self.current(name, generation, measuring)
        except UnavailableError as error:
            _log.warning("%s is measured again at the next search: %s", name, error)
