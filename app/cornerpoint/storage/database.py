"""Connections and transactions, alike on SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

from cornerpoint.config import Settings
from cornerpoint.errors import InvalidError, UnavailableError
from cornerpoint.storage.scrubbing import Scrubber

_SQLITE_PRAGMAS = (
    "busy_timeout = 60000",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # Else patients' data could land outside the data folder.
    "journal_size_limit = 67108864",
)


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.place = url.database if self.is_sqlite else f"the Postgres database {url.database}"
        self._engine = create_engine(
            url,
            # Transactions are begun by hand, so a single statement costs one round trip.
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_size=8,
            max_overflow=-1 if self.is_sqlite else 16,
            pool_use_lifo=True,
            pool_pre_ping=not self.is_sqlite,
            connect_args={}
            if self.is_sqlite
            else {"connect_timeout": 5, "client_encoding": "utf8"},
            json_deserializer=orjson.loads,
        )
        self._turn: AbstractContextManager[Any] = nullcontext()
        self._scrubber = None
        if self.is_sqlite:
            # Writers queue here, since SQLite waits for its lock by sleeps of up to 100 ms.
            self._turn = turn = threading.Lock()
            self._scrubber = Scrubber(Path(str(url.database)), turn, self.autocommit)
            event.listen(self._engine, "connect", _configure_sqlite)

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """Connect for statements that each stand alone."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.TimeoutError:
            raise UnavailableError("every database connection is busy") from None
        except exc.DBAPIError as error:
            if not (isinstance(error, exc.OperationalError) or error.connection_invalidated):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise UnavailableError(f"the database cannot be used: {cause}") from None

    def reading(self) -> AbstractContextManager[Connection]:
        """Read from one snapshot."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._transaction(begin)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Write all or nothing. When it ends, the write is on disk."""
        begin = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN ISOLATION LEVEL READ COMMITTED"
        with self._turn, self._transaction(begin) as connection:
            yield connection

    def scrub(self) -> None:
        """Take what was deleted out of SQLite's files. Postgres does so when it vacuums."""
        if self._scrubber:
            self._scrubber.scrub()

    def close(self) -> None:
        if self._scrubber:
            self._scrubber.finish()
        self._engine.dispose()
        if self._scrubber:
            self._scrubber.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.autocommit() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(_private_sqlite_file(settings.data_dir)))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() not in {"postgres", "postgresql"}:
        raise InvalidError(
            "CORNERPOINT_DATABASE_URL must look like postgresql://user:password@host/database; "
            "without it, SQLite in the data folder is used"
        )
    return url.set(drivername="postgresql+psycopg")


def _private_sqlite_file(folder: Path) -> Path:
    path = folder.expanduser().absolute() / "cornerpoint.sqlite3"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if all(entry.name.startswith(path.stem) for entry in path.parent.iterdir()):
            # A folder that holds other things too, or a volume of another owner, stays as it is.
            with suppress(PermissionError):
                path.parent.chmod(0o700)
        if not path.exists():
            path.touch(0o600)  # SQLite gives its log the same mode.
    except OSError as error:
        raise UnavailableError(f"the data folder {folder} cannot be used: {error}") from None
    return path


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}").close()
