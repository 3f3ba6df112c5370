"""Persistence diagrams from text files, GUDHI's `.pers` and NumPy's `.npy`."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from cornerpoint import limits
from cornerpoint.arrays import Diagram, FloatArray
from cornerpoint.cli.reading.text import read_bytes, read_text, words
from cornerpoint.errors import InvalidError, TooLargeError

_ENDLESS = {"null": "inf", "none": "inf", "∞": "inf", "+∞": "inf"}
# A spreadsheet's `#N/A` starts no comment: its point would vanish unseen.
_COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]{3,5}[!?])")
_SPACED = re.compile(r"[^,\s]\s+[^,\s]")
_HEADER_WITHIN_LINES = 20
_LONGEST_LINE = 1_000
_HIGHEST_DIMENSION = 100
_LAYOUTS = "birth and death, after a dimension or after a field and a dimension"


@dataclass(frozen=True)
class DiagramFile:
    points: Diagram
    dimensions: FloatArray | None
    """Shape (n,), where the file gives them."""

    def counts(self) -> dict[int, int]:
        """Return the number of points in each dimension that the file names."""
        if self.dimensions is None:
            return {}
        dimensions, counts = np.unique(self.dimensions, return_counts=True)
        return {int(key): int(count) for key, count in zip(dimensions, counts, strict=True)}

    def diagram(self, dimension: int) -> Diagram:
        return self.points if self.dimensions is None else self.points[self.dimensions == dimension]


def read_diagram_file(path: Path, encoding: str) -> DiagramFile:
    if path.suffix.lower() == ".npy":
        table = _read_array(read_bytes(path, limits.DIAGRAM_FILE_BYTES))
        return _checked(table, "point", range(len(table)))
    table, lines = _read_lines(read_text(path, limits.DIAGRAM_FILE_BYTES, encoding))
    return _checked(table, "line", lines)


def pick_dimension(present: Collection[int], wanted: int | None) -> int:
    """Return the dimension to use: the wanted one, else the only one, else 0."""
    if wanted is not None:
        return wanted
    if len(present) > 1 and 0 not in present:
        listed = ", ".join(map(str, sorted(present)))
        raise InvalidError(f"there are points in dimensions {listed}; pick one with --dimension")
    return min(present, default=0)


def as_json(diagram: Diagram) -> list[list[float | None]]:
    return [[birth, None if death == math.inf else death] for birth, death in diagram.tolist()]


def _read_array(data: bytes) -> FloatArray:
    try:
        # The header is checked first: NumPy would allocate whatever size it claims.
        file, npy = io.BytesIO(data), np.lib.format
        old = npy.read_magic(file) == (1, 0)
        shape, fortran, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
            file
        )
        values = np.frombuffer(data, kind, offset=file.tell())
        array = values.reshape(shape, order="F" if fortran else "C")
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise InvalidError("the file is not a whole .npy array of numbers") from error
    if array.size == 0:
        return np.empty((0, 2))
    if array.dtype.kind not in "fiu" or array.ndim != 2 or not 2 <= array.shape[1] <= 4:
        raise InvalidError(
            f"the array is {array.dtype} of shape {array.shape}; its rows must be {_LAYOUTS}"
        )
    _check_count(len(array))
    with np.errstate(all="ignore"):
        return array.astype(np.float64)


def _read_lines(text: str) -> tuple[FloatArray, list[int]]:
    records = _records(text)
    top = list(islice(records, _HEADER_WITHIN_LINES))
    start, columns = _find_header([cells for _, cells in top])
    width = len(top[start - 1][1]) if columns else None
    rows, lines = [], []
    marks: set[str] = set()
    for line, cells in chain(top[start:], records):
        width = width or len(cells)
        if len(cells) != width:
            raise InvalidError(f"line {line} must have {width} values, and has {len(cells)}")
        if not columns and not 2 <= width <= 4:
            raise InvalidError(f"line {line} is not a point: {_LAYOUTS}")
        cells = [cells[at] for at in columns] if columns else cells
        try:
            rows.append([_value(cell) for cell in cells])
        except ValueError:
            bad = next(cell for cell in cells if not _is_number(cell))
            raise InvalidError(f"line {line}: {bad[:40]!r} is not a number") from None
        marks.update(mark for mark in ".," if mark in "".join(cells))
        if len(marks) > 1:
            raise InvalidError(f"line {line}: both points and commas are used within numbers")
        lines.append(line)
        _check_count(len(lines))
    return (np.array(rows) if rows else np.empty((0, 2))), lines


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        line = _COMMENT.split(line, maxsplit=1)[0].rstrip()
        if len(line) > _LONGEST_LINE:
            raise InvalidError(f"line {number} is too long for one point")
        if line and (cells := _split(unicodedata.normalize("NFKC", line).replace("−", "-"))):
            yield number, cells


def _split(line: str) -> list[str]:
    """Beside any other separator, a comma is a decimal comma."""
    separator = next((mark for mark in ";\t" if mark in line.strip()), ",")
    if separator == "," and ("," not in line or _is_spaced(line)):
        return [cell.strip('"') for cell in line.split()]
    cells = [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]
    if separator == "\t":
        return [
            part
            for cell in cells
            for part in (cell.split() if _is_spaced(cell) else [cell])
            if part
        ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_spaced(text: str) -> bool:
    """Whether spaces part numbers, and not the words of a header."""
    return bool(_SPACED.search(text)) and all(map(_is_number, text.split()))


def _find_header(top: Sequence[list[str]]) -> tuple[int, list[int]]:
    """Return where the points start, and the columns that a header gives to them, if it does."""
    for at, cells in enumerate(top):
        birth, death, dimension = (
            [column for column, cell in enumerate(cells) if names & set(words(cell))]
            for names in ({"birth", "births"}, {"death", "deaths"}, {"dim", "dimension", "degree"})
        )
        if len(birth) == len(death) == 1 and birth != death:
            return at + 1, [*dimension[:1], *birth, *death]
        if all(map(_is_number, cells)):
            break
    if len(top) > 1 and not any(map(_is_number, top[0])):
        if {"lifetime", "persistence"} & set(words(top[0][-1])):
            raise InvalidError(f"the last column is {top[0][-1]!r}, and must be the death")
        return 1, []
    return 0, []


def _value(cell: str) -> float:
    return float(_ENDLESS.get(cell.lower(), cell).replace(",", ".").replace("_", " "))


def _is_number(cell: str) -> bool:
    try:
        _value(cell)
    except ValueError:
        return False
    return True


def _check_count(points: int) -> None:
    if points > limits.DIAGRAM_POINTS:
        raise TooLargeError(f"the file has more than {limits.DIAGRAM_POINTS:,} points")


def _checked(table: FloatArray, unit: str, places: Sequence[int]) -> DiagramFile:
    births, deaths = table[:, -2], table[:, -1]
    dimensions = table[:, -3] if table.shape[1] > 2 else None
    faults = {}
    if dimensions is not None:
        fault = f"{table.shape[1]} numbers must be {_LAYOUTS}"
        faults[fault] = ~np.isin(dimensions, range(_HIGHEST_DIMENSION))
        if table.shape[1] == 4:
            faults[fault] |= ~(table[:, 0] >= 2) | (table[:, 0] != np.floor(table[:, 0]))
    faults["the birth is not a finite number"] = ~np.isfinite(births)
    faults["the death is not a number"] = np.isnan(deaths)
    faults["the death is below the birth"] = deaths < births
    for fault, faulty in faults.items():
        if faulty.any():
            raise InvalidError(f"{unit} {places[int(faulty.argmax())]}: {fault}")
    return DiagramFile(np.ascontiguousarray(table[:, -2:]), dimensions)
