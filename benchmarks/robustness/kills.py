"""Kill the server at random moments under concurrent writes, and check what it kept."""

import itertools
import random
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.measuring import table
from benchmarks.servers import Postgres, Server, postgres_programs
from cornerpoint.client import Client
from cornerpoint.errors import NotFoundError, UnavailableError

KILLS = 100
BATCH = 20
WRITERS = 3


def survive(server: Server, kills: int) -> Counter[str]:
    """Count the batches that were acknowledged, lost, or kept in part. `server` is running."""
    rng, numbers, acknowledged = random.Random(0), itertools.count(), set()

    def write(client: Client) -> None:
        with suppress(UnavailableError):
            while True:
                batch = str(next(numbers))
                case = {"diagrams": {"a": [[0, int(batch) % 7 / 7]]}, "lesion_id": batch}
                client.put_cases("kills", [{"id": f"{batch}.{i}", **case} for i in range(BATCH)])
                acknowledged.add(batch)

    with Client(server.url) as client, ThreadPoolExecutor(WRITERS) as pool:
        client.create_collection("kills", diagrams=["a"], k=2)
        for _ in range(kills):
            writers, before = (
                [pool.submit(write, client) for _ in range(WRITERS)],
                len(acknowledged),
            )
            while len(acknowledged) == before and not writers[0].done():
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.2))
            server.stop(signal.SIGKILL)
            for writer in writers:
                writer.result()
            server.start()
        kept = Counter(case["lesion_id"] for case in client.cases("kills"))
        return Counter(
            acknowledged=len(acknowledged),
            lost=len(acknowledged - kept.keys()),
            partial=sum(count != BATCH for count in kept.values()),
            without_diagrams=sum(not _has_diagrams(client, f"{b}.{BATCH - 1}") for b in kept),
            miscounted=abs(client.collection("kills")["count"] - kept.total()),
        )


def _has_diagrams(client: Client, case_id: str) -> bool:
    with suppress(NotFoundError):
        return bool(client.diagrams("kills", case_id))
    return False


def run() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder, Postgres(postgres_programs()) as postgres:
        for database, url in (("SQLite", None), ("Postgres", postgres.new_database())):
            with Server(Path(folder), database_url=url) as server:
                found = survive(server, KILLS)
            broken = found["partial"] + found["without_diagrams"] + found["miscounted"]
            rows.append([database, KILLS, f"{found['acknowledged']:,}", found["lost"], broken])
    return table(["Database", "Kills", "Batches acknowledged", "Lost", "Kept in part"], rows)
