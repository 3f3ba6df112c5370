"""The rows of numbers in a diagram's text file, however a program has laid them out."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from cornerpoint.errors import InvalidError
from cornerpoint.ingest.text import words

_ENDLESS = {"null": "inf", "none": "inf", "∞": "inf", "+∞": "inf"}
# A spreadsheet's `#N/A` starts no comment: its point would vanish unseen.
_COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]{3,5}[!?])")
_SPACED = re.compile(r"[^,\s]\s+[^,\s]")
_HEADER_WITHIN_LINES = 20
_LONGEST_LINE = 1_000
_DIMENSION_WORDS = {"dim", "dims", "dimension", "dimensions", "degree", "homology", "h", "q"}
_RIPSER_SECTION = re.compile(r"persistence intervals in dim (\d+):")
_RIPSER_INTERVAL = re.compile(r"\[([^,]+),([^)]*)\)")
_WRITTEN_AS_FLOAT = re.compile(r"-?\d+[.,]0")
_DOUBTS = {
    True: "The first row was read as the header that pandas writes (--no-header keeps it)",
    None: "The first row was read as a point, and may be the header that pandas writes "
    "(--header leaves it out, --no-header keeps it)",
}

NumberedRow = tuple[int, list[float]]


class Rows(NamedTuple):
    rows: Iterable[NumberedRow]
    is_ordered: bool = False
    """Whether the file names its columns, so that a dimension is known to be in front."""
    doubt: str | None = None


def read_rows(text: str, has_header: bool | None) -> Rows:
    if _RIPSER_SECTION.search(text):
        return Rows(_ripser_rows(text), is_ordered=True)
    records = _records(text)
    top = list(islice(records, _HEADER_WITHIN_LINES))
    start, columns = _find_header([cells for _, cells in top])
    is_ordered, doubt = bool(columns), None
    width = len(top[start - 1][1]) if columns else None
    if start and not columns and top[0][1][0] == "":  # An index, below an empty cell.
        columns, width = list(range(1, len(top[0][1]))), len(top[0][1])
    if top and not start:
        first, *below = (cells for _, cells in top)
        names = [cell for cell in first if cell]
        if len(names) > 1 and names == [str(at) for at in range(len(names))]:
            # pandas writes 0,1 above a frame without names, and its index in front of the rows.
            is_indented = first[0] == "" or text[0] in " \t"
            has_index = is_indented and len(below[0] if below else first) == len(names) + 1
            columns = list(range(1, len(names) + 1)) if has_index else []
            if has_header is None:
                has_header = has_index or _are_floats(below)
                doubt = None if has_index else _DOUBTS.get(has_header)
        start = int(bool(has_header))
    return Rows(_numbers(chain(top[start:], records), columns, width), is_ordered, doubt)


def _are_floats(rows: list[list[str]]) -> bool | None:
    """Whether a whole number would be written as 1.0 in these rows, if they show that."""
    if any(map(_WRITTEN_AS_FLOAT.fullmatch, chain.from_iterable(rows))):
        return True
    # A third column may be a dimension, which is whole in any case.
    are_whole = {cell.isdecimal() for row in rows if len(row) == 2 for cell in row}
    return False if are_whole == {True, False} else None


def _numbers(
    records: Iterable[tuple[int, list[str]]], columns: list[int], width: int | None
) -> Iterator[NumberedRow]:
    marks: set[str] = set()
    for line, cells in records:
        width = width or len(cells)
        if len(cells) != width:
            raise InvalidError(f"line {line} must have {width} values, and has {len(cells)}")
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


def _ripser_rows(text: str) -> Iterator[NumberedRow]:
    """Ripser prints intervals such as `[0,0.5)` and `[0, )` under a line for each dimension."""
    dimension = None
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if section := _RIPSER_SECTION.fullmatch(line):
            dimension = section[1]
        elif dimension and line:
            if not (interval := _RIPSER_INTERVAL.match(line[:_LONGEST_LINE])):
                raise InvalidError(f"line {number} is not one of Ripser's intervals")
            cells = [dimension, interval[1], interval[2].strip() or "inf"]
            yield from _numbers([(number, cells)], [], 3)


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
            for names in ({"birth", "births"}, {"death", "deaths"}, _DIMENSION_WORDS)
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
