import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cornerpoint.config import Settings
from cornerpoint.storage.database import Database
from cornerpoint.storage.remnants import DamagedPageError, zero_remnants

PAGE = 4096
ROOT = 2  # Of the table `notes`, which is made first.
# A sweep as the service runs it, whose process is killed halfway through one of its writes.
KILLED_SWEEP = """
import os, signal, sys
from cornerpoint.config import Settings
from cornerpoint.storage import remnants, scrubbing
from cornerpoint.storage.database import Database

class Dying:
    def __init__(self, file):
        self.file, self.writes_left = file, int(sys.argv[2])
    def __getattr__(self, name):
        return getattr(self.file, name)
    def write(self, zeros):
        self.file.write(zeros if self.writes_left else zeros[: len(zeros) // 2])
        if not self.writes_left:
            os.kill(os.getpid(), signal.SIGKILL)
        self.writes_left -= 1

scrubbing.zero_remnants = lambda file, *rest: remnants.zero_remnants(Dying(file), *rest)
database = Database(Settings(data_dir=sys.argv[1], database_url=None))
database.scrub()
database.close()
"""


def make_database(path, page_size):
    """Move rows about and delete some, with all the care that SQLite offers. Return their marks."""
    rng = np.random.default_rng(0)
    marks = {int(i): f"mark-{rng.bytes(8).hex()}" for i in rng.permutation(page_size // 4 + 2000)}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            PRAGMA page_size = {page_size}; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON;
            CREATE TABLE notes (id INTEGER PRIMARY KEY, mark, padding);
            CREATE INDEX by_mark ON notes (mark);
            CREATE TABLE empty (a);
            CREATE TABLE pictures AS SELECT zeroblob({3 * page_size}) AS content;
        """)
        for most in (1, 200):
            rows = [(i, mark, "x" * rng.integers(most)) for i, mark in marks.items()]
            database.executemany("REPLACE INTO notes VALUES (?, ?, ?)", rows)
        deleted = list(marks)[::4]
        database.executemany("DELETE FROM notes WHERE id = ?", [[i] for i in deleted])
    return [marks[i].encode() for i in deleted]


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        database.text_factory = bytes
        queries = ("PRAGMA integrity_check", "SELECT * FROM notes", "SELECT * FROM pictures")
        return [database.execute(query).fetchall() for query in queries]


def left_in(path, marks):
    return set(marks) & set(re.findall(rb"mark-[0-9a-f]{16}", path.read_bytes()))


def sweep(folder):
    database = Database(Settings(data_dir=folder, database_url=None))
    database.scrub()
    database.close()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("made") / "made.sqlite3"
    marks = make_database(path, PAGE)
    return path.read_bytes(), marks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cornerpoint.sqlite3"


@pytest.mark.parametrize("page_size", [512, 16_384, 65_536])
def test_a_sweep_removes_what_secure_delete_leaves_and_changes_no_row(path, page_size):
    marks = make_database(path, page_size)
    before = contents(path)
    assert before[0] == [(b"ok",)]
    assert left_in(path, marks)
    sweep(path.parent)
    assert not left_in(path, marks)
    assert contents(path) == before


@pytest.mark.parametrize("writes", [0, 1, 20, 60])
def test_a_kill_in_a_sweep_loses_nothing_and_the_next_sweep_finishes(made, path, writes):
    data, marks = made
    path.write_bytes(data)
    before = contents(path)
    killed = subprocess.run([sys.executable, "-c", KILLED_SWEEP, path.parent, str(writes)])
    assert killed.returncode == -signal.SIGKILL
    assert contents(path) == before
    sweep(path.parent)
    assert not left_in(path, marks)
    assert contents(path) == before


def start_of(number):
    return (number - 1) * PAGE


def first_leaf(data):
    """The walk comes to it last, when it has found all the other remnants."""
    first_cell = start_of(ROOT) + int.from_bytes(data[start_of(ROOT) + 12 :][:2])
    return int.from_bytes(data[first_cell:][:4])


def changed(data, place, value, size):
    return data[:place] + value.to_bytes(size) + data[place + size :]


def with_last_child(data, number):
    return changed(data, start_of(ROOT) + 8, number, 4)


def in_leaf(offset, value, size=2):
    return lambda data: changed(data, start_of(first_leaf(data)) + offset, value, size)


DAMAGE = {
    "a cycle": (lambda data: with_last_child(data, ROOT), "reached twice"),
    "a shared page": (lambda data: with_last_child(data, first_leaf(data)), "reached twice"),
    "page 0": (lambda data: with_last_child(data, 0), "not among"),
    "the first page": (lambda data: with_last_child(data, 1), "not among"),
    "past the end": (lambda data: with_last_child(data, 2**31), "not among"),
    "an overflow page": (lambda data: with_last_child(data, 6), "not a b-tree page"),
    "an unknown kind": (in_leaf(0, 7, 1), "not a b-tree page"),
    "too many cells": (in_leaf(3, 60_000), "does not fit"),
    "content past the end": (in_leaf(5, PAGE + 1), "does not fit"),
    "content that starts late": (in_leaf(5, PAGE - 10), "outside its content area"),
    "a cell past the end": (in_leaf(8, PAGE), "outside its content area"),
    "a free block among the pointers": (in_leaf(1, 10), "outside its content area"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_database_is_reported_and_not_written_to(made, path, caplog, kind):
    damage, fault = DAMAGE[kind]
    path.write_bytes(damaged := damage(made[0]))
    sweep(path.parent)
    assert path.read_bytes() == damaged
    (record,) = caplog.records
    assert record.levelname == "ERROR"
    assert fault in record.getMessage()


def test_a_file_that_was_cut_short_is_refused(made, path):
    path.write_bytes(made[0][: len(made[0]) // 2 + 100])
    with path.open("r+b") as file, pytest.raises(DamagedPageError, match="not among"):
        zero_remnants(file, PAGE, [ROOT])


def notes_or_error(path):
    with closing(sqlite3.connect(path)) as database:
        database.text_factory = bytes
        try:
            return database.execute("SELECT * FROM notes").fetchall()
        except sqlite3.DatabaseError as error:
            return str(error)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.booleans(), st.dictionaries(st.integers(0, 15), st.integers(0, 255), max_size=2))
def test_whatever_a_header_holds_sqlite_reads_the_same_after_a_sweep(made, path, in_root, damage):
    data = bytearray(made[0])
    start = start_of(ROOT if in_root else first_leaf(data))
    for offset, value in damage.items():
        data[start + offset] = value
    path.write_bytes(data)
    before = notes_or_error(path)
    try:
        with path.open("r+b") as file:
            zero_remnants(file, PAGE, [ROOT])
    except DamagedPageError:
        assert path.read_bytes() == data
    assert notes_or_error(path) == before
