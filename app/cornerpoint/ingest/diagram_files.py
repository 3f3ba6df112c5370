"""Persistence diagrams from text files, GUDHI's `.pers` and NumPy's `.npy`."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from cornerpoint import limits
from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.ingest.text import read_bytes, read_text, words

_ENDLESS = {"null": "inf", "none": "inf", "∞": "inf", "+∞": "inf"}
# A spreadsheet's `#N/A` starts no comment: its point would vanish unseen.
_COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]{3,5}[!?])")
_SPACED = re.compile(r"[^,\s]\s+[^,\s]")
_HEADER_WITHIN_LINES = 20
_LONGEST_LINE = 1_000
_HIGHEST_DIMENSION = 100
_LAYOUTS = "birth and death, after a dimension or after a field and a dimension"


Point = list[float]
"""Birth and death. A cornerline's death is `inf`."""


@dataclass(frozen=True)
class DiagramFile:
    points: dict[int | None, list[Point]]
    """By dimension; under None where the file names none."""

    def counts(self) -> dict[int, int]:
        return {key: len(points) for key, points in self.points.items() if key is not None}

    def diagram(self, dimension: int) -> list[Point]:
        return self.points.get(None) or self.points.get(dimension, [])


def read_diagram_file(path: Path, encoding: str) -> DiagramFile:
    rows: Iterable[tuple[int, list[float]]]
    if path.suffix.lower() == ".npy":
        unit, rows = "point", enumerate(_read_array(read_bytes(path, limits.DIAGRAM_FILE_BYTES)))
    else:
        unit, rows = "line", _read_lines(read_text(path, limits.DIAGRAM_FILE_BYTES, encoding))
    points: dict[int | None, list[Point]] = {}
    for count, (place, row) in enumerate(rows, start=1):
        _check_count(count)
        if fault := _fault(row):
            raise InvalidError(f"{unit} {place}: {fault}")
        points.setdefault(int(row[-3]) if len(row) > 2 else None, []).append(row[-2:])
    return DiagramFile(points)


def pick_dimension(present: Collection[int], wanted: int | None) -> int:
    """Return the dimension to use: the wanted one, else the only one, else 0."""
    if wanted is not None:
        return wanted
    if len(present) > 1 and 0 not in present:
        listed = ", ".join(map(str, sorted(present)))
        raise InvalidError(f"there are points in dimensions {listed}; pick one with --dimension")
    return min(present, default=0)


def _read_array(data: bytes) -> list[list[float]]:
    import numpy as np  # Its import would be a fifth of the command's start-up.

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
        return []
    if array.dtype.kind not in "fiu" or array.ndim != 2 or not 2 <= array.shape[1] <= 4:
        raise InvalidError(
            f"the array is {array.dtype} of shape {array.shape}; its rows must be {_LAYOUTS}"
        )
    _check_count(len(array))
    with np.errstate(all="ignore"):
        return list(array.astype(np.float64).tolist())


def _read_lines(text: str) -> Iterator[tuple[int, list[float]]]:
    records = _records(text)
    top = list(islice(records, _HEADER_WITHIN_LINES))
    start, columns = _find_header([cells for _, cells in top])
    width = len(top[start - 1][1]) if columns else None
    marks: set[str] = set()
    for line, cells in chain(top[start:], records):
        width = width or len(cells)
        if len(cells) != width:
            raise InvalidError(f"line {line} must have {width} values, and has {len(cells)}")
        if not columns and not 2 <= width <= 4:
            raise InvalidError(f"line {line} is not a point: {_LAYOUTS}")
        cells = [cells[at] for at in columns] if columns else cells
        try:
            row = [_value(cell) for cell in cells]
        except ValueError:
            bad = next(cell for cell in cells if not _is_number(cell))
            raise InvalidError(f"line {line}: {bad[:40]!r} is not a number") from None
        marks.update(mark for mark in ".," if mark in "".join(cells))
        if len(marks) > 1:
            raise InvalidError(f"line {line}: both points and commas are used within numbers")
        yield line, row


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


def _fault(row: list[float]) -> str | None:
    *front, birth, death = row
    is_field = len(front) < 2 or (front[0].is_integer() and front[0] >= 2)
    if front and not (is_field and front[-1].is_integer() and 0 <= front[-1] < _HIGHEST_DIMENSION):
        return f"{len(row)} numbers must be {_LAYOUTS}"
    if not math.isfinite(birth):
        return "the birth is not a finite number"
    if math.isnan(death):
        return "the death is not a number"
    return "the death is below the birth" if death < birth else None
