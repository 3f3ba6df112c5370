"""Search through a real server on SQLite: against FAISS and pgvector, under load, and its start.

pgvector is timed when CORNERPOINT_PGVECTOR_BIN names the programs of a Postgres that has it, as
after `micromamba create -p DIR -c conda-forge postgresql pgvector`.
"""

import http.client
import itertools
import multiprocessing
import os
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import orjson
import psutil
import psycopg

from benchmarks.fixtures.realistic import (
    CACHE,
    Population,
    default_descriptor,
    eleven_features,
    labels_of,
)
from benchmarks.measuring import milliseconds, race
from benchmarks.search.search_speed import SIZES, flat_index, side_by_side
from benchmarks.servers import Postgres, Server, send
from cornerpoint.config import Settings
from cornerpoint.services import collections
from cornerpoint.services.cases.transaction import Draft, changing
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage.cases import CaseRecord, vector_bytes

NAME = "lesions"
COLLECTION = f"/v1/collections/{NAME}"
SEARCH = f"{COLLECTION}/search"
BATCH = 1_000
REQUESTS = 600
CLIENTS = 8


def loaded_folder(population: Population, count: int) -> Path:
    """Return a server's folder with the collection in it. It is kept for the next run."""
    folder = CACHE / f"{population.fingerprint}-{count}-served"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        with closing(Service(Settings(data_dir=unfinished / "data", database_url=None))) as service:
            collections.create(service, None, NAME, population.features.descriptor)
            target, stored = service.target(NAME), 0
            for rows in population.chunks(count):
                drafts = [
                    Draft(CaseRecord(*labels[:4], False, False, None, vector_bytes(row)))
                    for labels, row in zip(labels_of(stored, len(rows)), rows, strict=True)
                ]
                with changing(service, target, None, "put cases") as change:
                    change.store(drafts, {})
                stored += len(rows)
        unfinished.rename(folder)
    return folder


def reading_seconds(folder: Path) -> float:
    """Time a bare read of the vectors from SQLite, as the baseline for starting up."""
    with closing(sqlite3.connect(folder / "data/cornerpoint.sqlite3")) as database:
        started, chunks = time.perf_counter(), []
        cursor = database.execute("SELECT vector FROM cases")
        while rows := cursor.fetchmany(4_096):
            chunks.append(np.frombuffer(b"".join([row[0] for row in rows]), np.float32))
        return time.perf_counter() - started


def bodies_of(population: Population, rows: np.ndarray, **fields: object) -> list[bytes]:
    return [
        orjson.dumps(
            {"vectors": population.features.vectors(row), **fields},
            option=orjson.OPT_SERIALIZE_NUMPY,
        )
        for row in rows
    ]


def latencies(port: int, bodies: list[bytes]) -> np.ndarray:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        return race({"": lambda body: send(connection, "POST", SEARCH, body)}, bodies)[""]


def throughput(port: int, bodies: list[bytes], clients: int) -> float:
    shares = [bodies[client::clients] for client in range(clients)]
    with ThreadPoolExecutor(clients) as pool:
        started = time.perf_counter()
        list(pool.map(lambda share: latencies(port, share), shares))
        # Each client also sent one warm-up request.
        return (len(bodies) + clients) / (time.perf_counter() - started)


def write_until_stopped(port: int, bodies: list[bytes], stop, written) -> None:
    """Add and replace cases back to back, delete every tenth, and at last delete them all."""
    paths: set[str] = set()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for turn, body in enumerate(itertools.cycle(bodies)):
            if stop.is_set():
                break
            path = f"{COLLECTION}/cases/written-{turn % 199}"
            send(connection, "PUT", path, body)
            paths.add(path)
            if turn % 10 == 9:
                send(connection, "DELETE", paths.pop(), b"")
            written.value = turn + 1
        for path in paths:
            send(connection, "DELETE", path, b"")


def latencies_under_writes(
    port: int, bodies: list[bytes], cases: list[bytes]
) -> tuple[np.ndarray, float]:
    """Return the searches' seconds, and the writes a second of a client in another process."""
    spawning = multiprocessing.get_context("spawn")
    stop, written = spawning.Event(), spawning.Value("q")
    writer = spawning.Process(target=write_until_stopped, args=(port, cases, stop, written))
    writer.start()
    while not written.value and writer.is_alive():
        time.sleep(0.01)
    before, seconds = written.value, latencies(port, bodies)
    rate = (written.value - before) / seconds.sum()
    stop.set()
    writer.join()
    if writer.exitcode:
        raise RuntimeError("the writer failed")
    return seconds, rate


def peak_until_idle(process: psutil.Process) -> int:
    """Wait for the grouping to end, and return the most resident memory seen meanwhile."""
    peak, before = 0, -1.0
    while (used := sum(process.cpu_times()[:2])) > before + 0.02:
        before = used
        for _ in range(50):
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    return peak


def pgvector_seconds(population: Population, count: int) -> float | None:
    """Time its exact L1 query, with the vectors stored inline and Postgres's defaults otherwise."""
    programs = os.environ.get("CORNERPOINT_PGVECTOR_BIN")
    if not programs:
        return None
    width = population.features.layout.width
    record = np.dtype([("head", ">i2,>i4,>i2,>i2"), ("vector", ">f4", width)])
    with (
        Postgres(Path(programs)) as postgres,
        psycopg.connect(postgres.new_database(), autocommit=True) as connection,
    ):
        connection.execute("CREATE EXTENSION vector")
        connection.execute(
            f"CREATE UNLOGGED TABLE cases (id serial, v vector({width}) STORAGE PLAIN)"
        )
        with connection.cursor().copy("COPY cases (v) FROM STDIN (FORMAT binary)") as copy:
            copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
            for rows in population.chunks(count):
                records = np.empty(len(rows), record)
                records["head"], records["vector"] = (1, 4 + 4 * width, width, 0), rows
                copy.write(records.tobytes())
            copy.write(b"\xff\xff")
        connection.execute("VACUUM ANALYZE cases")
        nearest = "SELECT id FROM cases ORDER BY v <+> %s::vector LIMIT 10"
        queries = [str(query.tolist()) for query in population.queries[:7]]
        seconds = race({"": lambda query: connection.execute(nearest, [query]).fetchall()}, queries)
        return float(np.median(seconds[""]))


def flat_seconds(population: Population, count: int) -> float:
    flat = flat_index(population, count)
    seconds = race({"": lambda query: flat.search(query[None], 10)}, population.queries[:21])
    return float(np.median(seconds[""]))


def measure(population: Population, count: int) -> dict[str, str]:
    folder, width = loaded_folder(population, count), population.features.layout.width
    flat, pgvector = flat_seconds(population, count), pgvector_seconds(population, count)
    reading = min(reading_seconds(folder) for _ in range(2))
    bodies = bodies_of(population, population.queries[:REQUESTS])
    by_maximum = bodies_of(population, population.queries[: REQUESTS // 3], combine="max")
    started = time.perf_counter()
    with Server(folder) as server:
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            send(connection, "POST", SEARCH, bodies[0])
            start, process = time.perf_counter() - started, psutil.Process(server.process.pid)
            peak = peak_until_idle(process)
            batch = b'{"queries": [%s]}' % b",".join(bodies[:100])
            asking = {"": lambda body: send(connection, "POST", f"{SEARCH}/batch", body)}
            batched = race(asking, [batch])[""][0] / 100
        alone, maximum = latencies(server.port, bodies), latencies(server.port, by_maximum)
        together = throughput(server.port, bodies, CLIENTS)
        cases = bodies_of(population, population.examples[:500])
        disturbed, writes = latencies_under_writes(server.port, bodies, cases)
        resident = process.memory_info().rss
    median, floats = float(np.median(alone)), 4 * width * count
    calm, busy = np.percentile(alone, 99), np.percentile(disturbed, 99)

    def against(peer: float | None, ours: float) -> str:
        return f"{milliseconds(peer)}, **{peer / ours:.1f}×**" if peer else "not run"

    return {
        "A search by vectors": milliseconds(median),
        "FAISS flat L1 in process, against it": against(flat, median),
        "pgvector's exact L1, against it": against(pgvector, median),
        "With `max`, and FAISS against it": (
            f"{milliseconds(np.median(maximum))}, **{flat / np.median(maximum):.1f}×**"
        ),
        "Each search of a batch of 100": milliseconds(batched),
        "Eight clients, against one": f"{together:,.0f}/s, **{together * alone.mean():.2f}×**",
        "99th percentile": milliseconds(calm),
        "With a writer, against without": f"{milliseconds(busy)}, **{busy / calm:.2f}×**",
        "The writer's pace": f"{writes:,.0f}/s",
        "Memory, against the floats": f"{resident / 1e9:.2f} GB, **{resident / floats:.2f}×**",
        "Its peak, from the first answer on": f"{peak / 1e9:.2f} GB, **{peak / floats:.2f}×**",
        "Reading the vectors from SQLite": f"{reading:.2f} s",
        "Launch to first answer, against that": f"{start:.1f} s, **{start / reading:.1f}×**",
    }


def bulk_load(population: Population, count: int) -> dict[str, str]:
    """Load over HTTP, and search without a pause."""
    features, batches = population.features, []
    for rows in population.chunks(count):
        for batch in np.split(rows, len(rows) // BATCH):
            labels = labels_of(BATCH * len(batches), BATCH)
            cases = [
                {**case._asdict(), "metadata": orjson.loads(case.metadata), "vectors": vectors}
                for case, vectors in zip(labels, map(features.vectors, batch), strict=True)
            ]
            batches.append(orjson.dumps({"cases": cases}, option=orjson.OPT_SERIALIZE_NUMPY))
    bodies = bodies_of(population, population.queries[:100])
    launched = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        launch = time.perf_counter() - launched
        send(connection, "PUT", COLLECTION, features.descriptor.model_dump_json().encode())
        started = time.perf_counter()
        for batch in batches:
            send(connection, "POST", f"{COLLECTION}/cases", batch)
        loaded = time.perf_counter()
        send(connection, "POST", SEARCH, bodies[0])
        first, following = time.perf_counter() - loaded, latencies(server.port, bodies)
    return {
        "Launching the empty server": f"{launch:.1f} s",
        f"Loading over HTTP, {BATCH:,} a call": f"{count / (loaded - started):,.0f} cases/s",
        "The first search straight after": milliseconds(first),
        "The next hundred, median": milliseconds(np.median(following)),
    }


def run() -> str:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)):
        pass  # Start once untimed, so that the kernels are compiled.
    populations = {"11 features": eleven_features(), "Default": default_descriptor()}
    served = {
        f"{name}, {count:,} cases": measure(population, count)
        for name, population in populations.items()
        for count in SIZES
    }
    loaded = {f"11 features, {SIZES[0]:,} cases": bulk_load(populations["11 features"], SIZES[0])}
    return f"{side_by_side(served)}\n\n{side_by_side(loaded)}"
