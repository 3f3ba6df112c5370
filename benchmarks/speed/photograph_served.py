"""A photograph's way through the running service, beside Pillow's time to decode the JPEG."""

import http.client
import io
import itertools
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

from benchmarks import datasets
from benchmarks.measuring import milliseconds, race, table
from benchmarks.servers import Server, send
from benchmarks.speed.importing import PHOTOGRAPHS, lay_out, time_command

ROUTE = "/v1/collections/gallery"


def _encoded(sample: datasets.Sample, masked: bool) -> tuple[bytes, bytes, str]:
    """Return the JPEG, and the body and content type of a form with it."""
    files = {"image": sample.image.read_bytes()}
    if masked:
        files["mask"] = sample.mask.read_bytes()
    request = httpx.Request("POST", ROUTE, files=files)
    return files["image"], request.read(), request.headers["Content-Type"]


def run() -> str:
    samples, ids, rows = datasets.ham10000(), itertools.count(), []
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        lay_out(Path(scratch, "gallery"), samples[:PHOTOGRAPHS], with_masks=True)
        time_command(server, Path(scratch, "gallery"))
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            service = psutil.Process(server.process.pid)
            requests = {
                "`POST …/search/image`": lambda form: send(
                    connection, "POST", f"{ROUTE}/search/image", *form[1:]
                ),
                "`PUT …/cases/{id}/image`": lambda form: send(
                    connection, "PUT", f"{ROUTE}/cases/{next(ids)}/image", *form[1:]
                ),
            }
            for (name, request), masked in itertools.product(requests.items(), (True, False)):
                contestants = {
                    "pillow": lambda form: Image.open(io.BytesIO(form[0])).load(),
                    "service": request,
                }
                forms = [_encoded(sample, masked) for sample in samples[::10]]
                request(forms[0])  # The first search loads the collection.
                before = sum(service.cpu_times()[:2])
                pillow, ours = map(np.median, race(contestants, forms).values())
                times = milliseconds(pillow), f"{milliseconds(ours)} ({ours / pillow:.1f}×)"
                spent = (sum(service.cpu_times()[:2]) - before) / (len(forms) + 1)
                rows.append([name, "given" if masked else "found", *times, milliseconds(spent)])
    header = ["Request", "Mask", "Pillow decodes it", "Until the whole answer"]
    return table([*header, "Mean CPU in the service"], rows)
