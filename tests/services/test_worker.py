import threading
from contextlib import closing

from cornerpoint.services.runtime.worker import Worker


def test_only_the_latest_waiting_job_of_a_key_runs():
    done, busy = [], threading.Event()
    with closing(Worker()) as worker:
        worker.submit("hold", lambda: busy.wait(60))
        for key, value in [("a", 1), ("b", 2), ("a", 3)]:
            worker.submit(key, lambda value=value: done.append(value))
        busy.set()
        worker.wait()
    assert done == [3, 2]


def test_a_failed_job_is_logged_and_its_key_can_run_again(caplog):
    done = []
    with closing(Worker()) as worker:
        for job in (lambda: 1 / 0, lambda: done.append(1)):
            worker.submit("a", job)
            worker.wait()
    assert done == [1]
    assert "ZeroDivisionError" in caplog.text


def test_a_closed_worker_drops_jobs():
    done, worker = [], Worker()
    worker.close()
    worker.submit("a", lambda: done.append(1))
    assert done == []
