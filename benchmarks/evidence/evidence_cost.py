"""The time that evidence adds to a search, over HTTP."""

import http.client
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import orjson

from benchmarks import datasets
from benchmarks.evidence.archives import stored_rows
from benchmarks.fixtures.in_process import NAME, Collection
from benchmarks.fixtures.realistic import CACHE, CHUNK, Population, labels_of
from benchmarks.measuring import milliseconds, race, table
from benchmarks.servers import Server, send
from cornerpoint.client import Client, route
from cornerpoint.config import Settings
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.services import collections
from cornerpoint.services.cases.cases import unlabeled
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage.cases import vector_bytes

SIZES = (2_000, 50_000)
_QUERIES = 200
_OPTIONS = {
    "By vectors": {},
    "With a filter": {"filter": {"metadata": {"sex": "female"}}},
    "With other weights": {"combine": "max"},
}


def _fill(folder: Path, population: Population, size: int) -> None:
    with closing(Service(Settings(data_dir=folder, database_url=None))) as service:
        collections.create(service, None, NAME, Descriptor())
        for chunk, rows in enumerate(population.chunks(size)):
            pairs = zip(labels_of(chunk * CHUNK, len(rows)), rows, strict=True)
            Collection(service).add(
                unlabeled(case.id, vector_bytes(row))._replace(**case._asdict())
                for case, row in pairs
            )


def _cells(server: Server, population: Population) -> list[str]:
    queries = [population.features.vectors(row) for row in population.queries[:_QUERIES]]
    with Client(server.url) as client:
        while client.search(NAME, vectors=queries[0])["evidence_reason"] == "measuring":
            time.sleep(0.2)
    # Linux's clock of another process's processor time, which others' load does not move.
    clock, cells = partial(time.clock_gettime, ~server.process.pid << 3 | 2), []
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:

        def ask(options: dict[str, object], vectors: object) -> None:
            body = orjson.dumps({"vectors": vectors, **options}, option=orjson.OPT_SERIALIZE_NUMPY)
            send(connection, "POST", route(NAME, "search"), body)

        for options in _OPTIONS.values():
            both = {str(on): partial(ask, {**options, "evidence": on}) for on in (False, True)}
            without, with_it = map(np.median, race(both, queries, clock).values())
            cells.append(f"{milliseconds(with_it)}, **{with_it / without - 1:+.0%}**")
    return cells


def run() -> str:
    examples, queries = (
        np.array([stored_rows()[one.id] for one in datasets.sources(use)["HAM10000"]], np.float32)
        for use in ("tuning", "test")
    )
    population, rows = Population(FeatureSet(Descriptor().completed()), examples, queries), []
    CACHE.mkdir(exist_ok=True)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            server = Server(Path(folder))
            _fill(server.data_dir, population, size)
            with server:
                rows.append([f"{size:,}", *_cells(server, population)])
    return table(["Cases", *_OPTIONS], rows)
