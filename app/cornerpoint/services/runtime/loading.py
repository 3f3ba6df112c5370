"""What a process does with its database at the start."""

import time
from contextlib import suppress

from cornerpoint import limits
from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage import collections
from cornerpoint.storage.database import Database

_ABANDONED_AFTER_SECONDS = 5 * limits.SILENT_SECONDS


def load_collections(service: Service) -> None:
    """Bring every collection into memory. One that fails is tried again when it is asked for."""
    with suppress(UnavailableError):
        sweep(service.database, at_start=True)
        for name in service.names():
            with suppress(NotFoundError):
                service.view(name)


def sweep(database: Database, *, at_start: bool = False) -> None:
    """Erase what a killed process left half made. On Postgres a replica may still be at it."""
    with database.autocommit() as connection:
        found = collections.staged_ids(connection)
    if found:
        patience = 0 if at_start and database.is_sqlite else _ABANDONED_AFTER_SECONDS
        with database.writing() as connection:
            collections.remove_staged(connection, time.time() - patience)
    if found or at_start:
        database.scrub()
