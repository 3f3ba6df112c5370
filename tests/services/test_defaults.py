import threading
from contextlib import ExitStack, closing

import numpy as np
import pytest

from cornerpoint.config import Settings
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.schemas.cases import CaseBatch
from cornerpoint.schemas.search import Query
from cornerpoint.services import collections
from cornerpoint.services.cases.cases import put_many
from cornerpoint.services.runtime import defaults
from cornerpoint.services.runtime.service import Service
from cornerpoint.services.search.search import search


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start services on one database, which treat every collection as a large one."""
    monkeypatch.setattr(defaults, "_MEASURED_WHILE_WAITING", 0)
    settings = Settings(data_dir=tmp_path, database_url=None)
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Service(settings)))


def add(service, values):
    collections.create(service, None, "c", Descriptor(diagrams=[], extra={"x": {"size": 1}}))
    cases = [{"id": str(x), "vectors": {"x": [float(x)]}} for x in values]
    put_many(service, None, "c", CaseBatch(cases=cases))


def percentile(service):
    """Of a query that is 50 away from its nearest case."""
    query = Query(vectors={"x": [-50.0]})
    return search(service, "c", query)["neighbors"][0]["percentile"]


def test_a_large_collection_answers_with_old_percentiles_until_the_worker_has_new_ones(start):
    service = start()
    add(service, range(20))
    busy = threading.Event()
    service.worker.submit("hold", lambda: busy.wait(60))
    assert percentile(service) is None
    busy.set()
    service.worker.wait()
    assert percentile(service) == 100

    busy.clear()
    service.worker.submit("hold", lambda: busy.wait(60))
    add(service, (1_000 * np.arange(1, 21)).tolist())
    assert percentile(service) == 100
    busy.set()
    service.worker.wait()
    assert percentile(service) == 50


def test_another_process_has_the_stored_percentiles_at_its_first_search(start):
    first = start()
    add(first, range(20))
    percentile(first)
    first.worker.wait()
    assert percentile(start()) == 100


def test_a_large_collection_has_its_evidence_once_the_worker_is_done(start):
    service = start()
    collections.create(service, None, "c", Descriptor(diagrams=[], extra={"x": {"size": 1}}))
    cases = [
        {"id": str(x), "vectors": {"x": [float(x)]}, "diagnosis": "nv" if x < 60 else "mel"}
        for x in range(80)
    ]
    put_many(service, None, "c", CaseBatch(cases=cases))
    query = Query(vectors={"x": [75.0]})
    assert search(service, "c", query)["evidence_reason"] == "measuring"
    service.worker.wait()
    evidence = search(service, "c", query)["evidence"]
    assert evidence["melanoma"]["base_rate"] == 0.25
    assert evidence["melanoma"]["share"] > 0.8
    assert search(start(), "c", query)["evidence"] == evidence
