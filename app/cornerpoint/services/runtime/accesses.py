"""Noting who opened which cases. A request only notes it; a thread writes it a moment later."""

import logging
import threading
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import Connection

from cornerpoint.errors import UnavailableError
from cornerpoint.storage import accesses, cases, changes, collections, erased
from cornerpoint.storage.accesses import AccessRecord
from cornerpoint.storage.database import Database

Patients = Mapping[str, str | None]
"""By case id: empty for a case that has none, and None where it must be looked up."""

_PAUSE_SECONDS = 1.0
_IDLE_SECONDS = 3_600.0
_Opening = tuple[str | None, str, str, bool]
"""The key, the action, the collection, and whether all of that was read."""

_log = logging.getLogger(__name__)


class AccessRecorder:
    def __init__(self, database: Database, days: int) -> None:
        self._database, self.days = database, days
        self._noted: dict[_Opening, tuple[str, dict[str, str | None]]] = {}
        self._noting, self._writing = threading.Lock(), threading.Lock()
        self._is_due, self._is_closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="accesses", daemon=True)
        self._thread.start()

    def note(self, actor: str | None, action: str, collection: str, shown: Patients | None) -> None:
        """`shown` is None for the whole collection."""
        opening = actor, action, collection, shown is None
        with self._noting:
            if opening not in self._noted:
                self._noted[opening] = changes.now(), {}
                self._is_due.set()
            self._noted[opening][1].update(shown or {})

    def write(self) -> None:
        """Store what was noted, and delete what is too old. After a failure, all is still noted."""
        with self._writing:
            with self._noting:
                noted, self._noted = self._noted, {}
            try:
                with self._database.autocommit() as connection:
                    records = [_record(connection, key, *noted[key]) for key in noted]
                with self._database.writing() as connection:
                    accesses.remove_before(connection, changes.now(-timedelta(self.days)))
                    if records:
                        accesses.add(connection, records)
            except UnavailableError:
                with self._noting:
                    for opening, (_, shown) in self._noted.items():
                        noted.setdefault(opening, self._noted[opening])[1].update(shown)
                    self._noted = noted
                raise

    def close(self) -> None:
        self._is_closed.set()
        self._is_due.set()
        self._thread.join()
        if self._noted:
            self._try_to_write()

    def _keep_writing(self) -> None:
        while True:
            self._is_due.wait(_PAUSE_SECONDS if self._noted else _IDLE_SECONDS)
            self._is_due.clear()
            if self._is_closed.wait(_PAUSE_SECONDS):
                return
            self._try_to_write()

    def _try_to_write(self) -> None:
        try:
            self.write()
        except UnavailableError as error:
            _log.warning("the record of access waits for the database: %s", error)
        except Exception as error:
            _log.error("writing the record of access failed with %s", type(error).__name__)


def _record(connection: Connection, opening: _Opening, time: str, shown: Patients) -> AccessRecord:
    actor, action, name, is_whole = opening
    if is_whole:
        return AccessRecord(time, actor, action, name, None)
    unknown = [case_id for case_id, patient in shown.items() if patient is None]
    if unknown and (stamp := collections.stamp(connection, name)):
        shown = {**shown, **cases.patients_of(connection, stamp[0], unknown)}
    secret = erased.secret(connection)
    hashes = (
        erased.hashed(secret, "case", case_id)
        + (f":{erased.hashed(secret, 'patient', patient)}" if patient else "")
        for case_id, patient in shown.items()
    )
    return AccessRecord(time, actor, action, name, " ".join(hashes))
