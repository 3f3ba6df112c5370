"""Feed a reader damaged files: it must read them or refuse them, and do either quickly.

    python -m benchmarks.fuzz tables --seconds 600

To add a reader, put its sample files and a function that reads a path into `TARGETS`.
"""

import argparse
import io
import lzma
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import openpyxl
import orjson

from cornerpoint.config import Settings
from cornerpoint.errors import CornerpointError
from cornerpoint.ingest.diagram_files import Reading, read_diagram_file
from cornerpoint.ingest.folders import Source, identify
from cornerpoint.ingest.labeling import Labeling, label_cases
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.services import collections
from cornerpoint.services.backup.members import packed, unpacked
from cornerpoint.services.backup.restoring import restore
from cornerpoint.services.runtime.service import Service

HANG_CPU_SECONDS = 5
TOKENS = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;|#.-eX/\\<>&()\xff"),
    *(word.encode() for word in ("inf", "nan", "null", "1e999", "٣", "²", "\ufeff", "\u2028")),
    *(b"birth", b"death", b"dim", b"dx", b"age", b"image", b"melanoma", b"lesion_id", b"XFD"),
]
NUMBERS = [b"0", b"-1", b"1048576", b"2147483648", b"9" * 20, b"9" * 5000]


class Target(NamedTuple):
    samples: Callable[[], list[tuple[str, bytes]]]
    """Returns the names and contents of sound files."""
    read: Callable[[Path], object]


class Hang(BaseException):
    """A timeout. It is no Exception, so that a reader's `except Exception` cannot swallow it."""


def diagram_samples() -> list[tuple[str, bytes]]:
    array = io.BytesIO()
    np.save(array, np.array([[0, 0.1, 0.5], [1, 0.2, np.inf]]))
    return [
        ("d.txt", b"# comment\n0.1 0.5\n0.2 inf\n0 1\n"),
        ("d.csv", b'Title\ndim,birth,death\n0,"0.1",0.5\n1,0.2,null\n'),
        ("d.csv", b"0,1;0,5\r\n0,2;inf\r\n"),
        ("d.tsv", b"x\ty\n0.1\t0.5\n"),
        ("d.pers", b"2  0 0.1 0.5 \n2  1 0.2 inf \n"),
        ("d.npy", array.getvalue()),
    ]


def read_diagram(path: Path) -> None:
    file = read_diagram_file(path, Reading())
    for dimension in file.counts() or [0]:
        for birth, death in file.diagram(dimension):
            assert np.isfinite(birth)
            assert death >= birth


def table_samples() -> list[tuple[str, bytes]]:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Title"], ["Image", "Nevus", "Melanoma", "Age"], [7, "X", None, 40.5], ["b"]):
        book.worksheets[0].append(row)
    book.worksheets[0].merge_cells("B3:B4")
    book.save(file)
    return [
        ("t.csv", b'image,dx,age,sex,lesion_id\n007,nevus,45,male,L1\nb.jpg,"mel, in situ",,,\n'),
        ("t.csv", b"Title\n\nimage_id;melanoma;seborrheic_keratosis\n7;0,0;0,0\nb;1;0\n"),
        ("t.tsv", b"folder\tfile\tDiagnosis\t\n\t\tnevus\tbcc\nx\tc\tX\t\ny\tc\t\tX\n"),
        ("t.xlsx", file.getvalue()),
    ]


def read_table(path: Path) -> None:
    remarks = Remarks()
    places = ("007.jpg", "b.jpg", "x/c.jpg", "y/c.jpg")
    sources = identify([Source(PurePath(place), {}) for place in places], remarks)
    labels = label_cases(sources, {path.name: path}, Labeling(), "utf-8", remarks)
    orjson.dumps(labels)  # Raises if the labels cannot be sent as JSON.


def archive_samples() -> list[tuple[str, bytes]]:
    """Return the archives that the releases wrote."""
    paths = (Path(__file__).parents[1] / "tests/releases").glob("*/archive.tar.xz")
    return [("a.tar", lzma.decompress(path.read_bytes())) for path in paths]


def read_archive(path: Path) -> None:
    with closing(Service(Settings(data_dir=path.with_name("data"), database_url=None))) as service:
        for name in restore(service, None, [path.read_bytes()], None, lambda _: None):
            collections.delete(service, None, name)


TARGETS = {
    "archives": Target(archive_samples, read_archive),
    "diagrams": Target(diagram_samples, read_diagram),
    "tables": Target(table_samples, read_table),
}


def mutate(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 2, 8, 64])
        if rng.random() < 0.2 and (numbers := list(re.finditer(rb"\d+", data[:10_000]))):
            (start, end), new = rng.choice(numbers).span(), rng.choice(NUMBERS)
        else:
            repeated = (data[start:end] or rng.choice(TOKENS)) * rng.choice([2, 2, 3, 50, 3000])
            new = rng.choice(
                [b"", rng.randbytes(1), rng.choice(TOKENS), rng.choice(TOKENS), repeated]
            )
        data = data[:start] + new + (data[end:] if rng.random() < 0.97 else b"")
    return data


def damage(data: bytes, rng: random.Random) -> bytes:
    """Return a damaged copy. Mostly damage a zip's or tar's member, to get past its checksum."""
    if not data.startswith((b"PK", b"manifest.json")) or rng.random() < 0.2:
        return mutate(data, rng)
    return damage_zip(data, rng) if data.startswith(b"PK") else damage_archive(data, rng)


def damage_archive(data: bytes, rng: random.Random) -> bytes:
    members = dict(unpacked([data]))
    victim = rng.choices(list(members), [20 if ".json" in name else 1 for name in members])[0]
    return b"".join(packed((members | {victim: mutate(members[victim], rng)}).items()))


def damage_zip(data: bytes, rng: random.Random) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file, "w") as damaged:
        names = source.namelist()
        victim = rng.choices(names, [5 if "sheet" in name else 1 for name in names])[0]
        for name in names:
            member = source.read(name)
            damaged.writestr(name, mutate(member, rng) if name == victim else member)
    return file.getvalue()


def trials(target: Target, seed: int, folder: Path) -> Iterator[str | None]:
    """Yield for each damaged file None, or the failure. A file that fails stays in `folder`."""

    def hang(*_: object) -> None:
        raise Hang

    rng, samples = random.Random(seed), target.samples()
    signal.signal(signal.SIGVTALRM, hang)
    for number in count():
        name, data = rng.choice(samples)
        path = folder / name
        path.write_bytes(damage(data, rng))
        failure = None
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_CPU_SECONDS)
        try:
            with suppress(CornerpointError), warnings.catch_warnings(action="error"):
                target.read(path)
        except (Exception, Hang) as error:
            frame = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, Hang) else -1]
            failure = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            path.rename(folder / f"{number}-{name}")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        yield failure


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{arguments.target}-"))
    deadline = time.process_time() + arguments.seconds
    outcomes: Counter[str | None] = Counter()
    for number, failure in enumerate(trials(TARGETS[arguments.target], arguments.seed, folder)):
        if failure and failure not in outcomes:
            print(f"{folder}/{number}-*: {failure}", flush=True)
        outcomes[failure] += 1
        if time.process_time() > deadline:
            break
    failures = outcomes.total() - outcomes[None]
    print(f"{outcomes.total():,} files in {time.process_time():.0f} s of CPU, {failures} failures")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
