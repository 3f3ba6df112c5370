"""Taking deleted bytes out of SQLite's files."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from cornerpoint.errors import UnavailableError
from cornerpoint.storage.remnants import DamagedPageError, zero_remnants

_log = logging.getLogger("cornerpoint")
_READERS_WAIT_MS = 250
_PAUSE_SECONDS = 1.0
_SHARE_OF_THE_TIME = 0.02


class Scrubber:
    """Sweeps the pages after deletions, in the background, for at most 2% of the time."""

    def __init__(
        self,
        path: Path,
        turn: threading.Lock,
        connect: Callable[[], AbstractContextManager[Connection]],
    ) -> None:
        self._path, self._turn, self._connect = path, turn, connect
        self._file: BinaryIO | None = None
        self._due: threading.Timer | None = None
        self._pause = _PAUSE_SECONDS

    def scrub(self) -> None:
        """Empty the write-ahead log now, unless a reader needs it, and schedule a sweep."""
        with self._turn:
            with suppress(UnavailableError), self._connect() as connection:
                _empty_log(connection)
            if self._due is None:
                self._schedule()

    def finish(self) -> None:
        with self._turn:
            if self._due:
                self._due.cancel()
                self._due = None
                self._swept()

    def close(self) -> None:
        """Call it last: closing any handle on a file drops the locks that SQLite holds on it."""
        if self._file:
            self._file.close()

    def _schedule(self) -> None:
        self._due = threading.Timer(self._pause, self._sweep)
        self._due.daemon = True
        self._due.start()

    def _sweep(self) -> None:
        with self._turn:
            if self._due:
                started, self._due = time.monotonic(), None
                if self._swept():
                    took = time.monotonic() - started
                    self._pause = max(_PAUSE_SECONDS, took / _SHARE_OF_THE_TIME)
                else:
                    self._schedule()

    def _swept(self) -> bool:
        """Sweep once. Return False if it should be tried again."""
        with suppress(UnavailableError, OSError), self._connect() as connection:
            run = connection.exec_driver_sql
            _empty_log(connection)
            run("BEGIN IMMEDIATE")
            if Path(f"{self._path}-wal").stat().st_size:
                return False
            self._file = self._file or self._path.open("r+b", buffering=0)
            roots = run("SELECT rootpage FROM sqlite_master WHERE rootpage > 1").scalars()
            try:
                zero_remnants(self._file, run("PRAGMA page_size").scalar_one(), roots)
            except DamagedPageError as error:
                _log.error(
                    "the database is damaged (%s), so copies of deleted rows may remain in it. "
                    "Export it, and restore that or a backup into a new data folder",
                    error,
                )
                return True
            # A cached page would bring its remnants back. Any write empties the other
            # connections' caches, and shrink_memory this one's.
            run("PRAGMA user_version = 0")
            connection.commit()
            run("PRAGMA shrink_memory")
            return True
        return False


def _empty_log(connection: Connection) -> None:
    usual_wait = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_READERS_WAIT_MS}").close()
    try:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual_wait}").close()
