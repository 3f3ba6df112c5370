"""Matrices of distances, fetched a few rows at a time and written as they come."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cornerpoint import limits
from cornerpoint.client import Client, Json, route
from cornerpoint.errors import ConflictError, InvalidError

# Encoding one answer's JSON blocks the service's other requests, so answers stay small.
_NUMBERS_AT_ONCE = limits.MATRIX_NUMBERS // 4
_MEASURE = ("weights", "scales", "combine")
_FORMULA = re.compile(r"\s*[=+\-@]")


def write_matrices(
    client: Client, collection: str, options: Json, folder: Path, suffix: str
) -> tuple[int, int, int]:
    """Fill `folder`, wholly or not at all. Return how many matrices, rows and columns it got."""
    if folder.exists() and any(folder.iterdir()):
        raise InvalidError(f"{folder} is not empty; name a new folder")
    path = route(collection, "distances")
    outline = client.call("POST", path, {**options, "rows": []})
    columns = outline["columns"]
    rows = options.get("rows") or columns
    if not columns:
        raise InvalidError(f"{collection!r} has no cases to compare")
    files = _file_names(outline, suffix)
    step = max(1, _NUMBERS_AT_ONCE // (len(columns) * len(files)))

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="unfinished-") as draft:
        for file in files:
            Path(draft, file).write_bytes(_header(suffix, rows, columns))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            block = client.call("POST", path, {**options, "rows": some, "columns": columns})
            if any(block[part] != outline[part] for part in _MEASURE):
                raise ConflictError("the collection's weights or scales changed; run this again")
            matrices = [block["combined"], *block["features"].values()]
            for file, matrix in zip(files, matrices, strict=True):
                with Path(draft, file).open("ab") as stream:
                    stream.write(_body(suffix, some, matrix))
        for file in files:
            Path(draft, file).rename(folder / file)

    features = dict(zip(outline["features"], files[1:], strict=True))
    legend = {"rows": rows, "columns": columns, "features": features}
    legend |= {part: outline[part] for part in _MEASURE}
    (folder / "legend.json").write_text(json.dumps(legend, indent=2), encoding="utf-8")
    return len(files), len(rows), len(columns)


def _file_names(outline: Json, suffix: str) -> list[str]:
    """Number the files, since two features' names may be equal once made safe for a file."""
    numbers = {name: number for number, name in enumerate(outline["weights"], start=1)}
    stems = [re.sub(r"\W", "_", name)[:48] for name in outline["features"]]
    own = zip(outline["features"], stems, strict=True)
    return [f"combined.{suffix}", *(f"{numbers[name]:02}-{stem}.{suffix}" for name, stem in own)]


def _header(suffix: str, rows: Sequence[str], columns: Sequence[str]) -> bytes:
    if suffix == "csv":
        # Without the byte-order mark, Excel garbles ids that are not ASCII.
        return _csv([["id", *map(_as_text, columns)]]).encode("utf-8-sig")
    header = io.BytesIO()
    facts = {"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(columns))}
    np.lib.format.write_array_header_1_0(header, facts)
    return header.getvalue()


def _body(suffix: str, ids: Sequence[str], matrix: list[list[float]]) -> bytes:
    if suffix == "csv":
        return _csv([[_as_text(id), *row] for id, row in zip(ids, matrix, strict=True)]).encode()
    return np.array(matrix, "<f8").tobytes()


def _csv(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _as_text(case_id: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running an id as a formula."""
    return f"'{case_id}" if _FORMULA.match(case_id) else case_id
