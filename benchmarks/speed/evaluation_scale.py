"""Time and memory of `evaluate` and `fit` in a real server, and its searches meanwhile."""

import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil

from benchmarks.fixtures.realistic import default_descriptor, labels_of
from benchmarks.measuring import milliseconds, table
from benchmarks.search.search_served import NAME, loaded_folder
from benchmarks.servers import Server
from cornerpoint.client import Client
from cornerpoint.limits import MEBIBYTE

SIZES = (10_000, 100_000)
PAUSE = 0.05


def watched(server: Server, client: Client, work: Callable[[], object]) -> list[str]:
    """Return the time of `work`, the server's peak memory, and its median search meanwhile."""
    process, searches, memory = psutil.Process(server.process.pid), [], []
    with ThreadPoolExecutor(1) as pool:
        started, working = time.perf_counter(), pool.submit(work)
        while not wait([working], PAUSE).done:
            memory.append(process.memory_info().rss)
            asked = time.perf_counter()
            client.search(NAME, case_id=labels_of(len(searches), 1)[0].id)
            searches.append(time.perf_counter() - asked)
        working.result()
    seconds, peak = time.perf_counter() - started, max(memory) / MEBIBYTE
    return [f"{seconds:.1f} s", f"{peak:,.0f} MiB", milliseconds(np.median(searches))]


def rows_at(cases: int) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(loaded_folder(default_descriptor(), cases), folder, dirs_exist_ok=True)
        with Server(Path(folder)) as server, Client(server.url) as client:
            _wait_until_idle(server, client)
            _, *idle = watched(server, client, lambda: time.sleep(3))
            return [
                [f"{cases:,}", "nothing", "", *idle],
                ["", "`evaluate`", *watched(server, client, lambda: client.evaluate(NAME))],
                ["", "`fit`", *watched(server, client, lambda: client.fit(NAME))],
            ]


def _wait_until_idle(server: Server, client: Client) -> None:
    """A new server regroups its index, and measures what percentiles need, in the background."""
    client.search(NAME, case_id=labels_of(0, 1)[0].id)
    while psutil.Process(server.process.pid).cpu_percent(interval=1) > 5:
        pass


def run() -> str:
    header = ("Cases", "Running", "Time", "The server's peak memory", "A search meanwhile")
    return table(header, [row for cases in SIZES for row in rows_at(cases)])
