"""Which columns of a table hold the diagnosis, and what each row's is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cornerpoint.errors import InvalidError
from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.sheets import Row, Sheet
from cornerpoint.ingest.text import match_key, number, squeeze
from cornerpoint.validation import folded

OPTION = "--diagnosis-column"

_MARKED = frozenset({"x", "×", "✓", "✔", "+", "y", "yes", "true"})
_UNMARKED = frozenset({"n", "no", "false"})
_PH2_HEADERS = ("commonnevus", "atypicalnevus", "melanoma")
_ISIC_2017_HEADERS = {"melanoma", "seborrheickeratosis"}
# The ISIC Archive's taxonomy, from the level of "Nevus" up to that of "Benign".
_ISIC_LEVELS = ("diagnosis3", "diagnosis2", "diagnosis1")


class UnclearRowError(InvalidError):
    """One row cannot be understood. The others can."""


@dataclass(frozen=True)
class NamingColumns:
    """Columns whose cells name a diagnosis. The first that is filled counts."""

    columns: list[int]

    def diagnosis(self, row: Row) -> str | None:
        cells = map(row.cell, self.columns)
        return next((cell for cell in cells if not vocabulary.is_undiagnosed(cell)), None)


@dataclass(frozen=True)
class MarkedColumns:
    """One column a diagnosis, with a 1 or an X in the rows that have it."""

    columns: list[int]
    sheet: Sheet
    unmarked: str | None
    zeros_are_nevi: bool

    def diagnosis(self, row: Row) -> str | None:
        marks = {at: mark(row.cell(at)) for at in self.columns}
        marked = [at for at, is_marked in marks.items() if is_marked]
        if None in marks.values():
            raise UnclearRowError("a diagnosis column holds something other than a mark")
        if len(marked) > 1:
            raise UnclearRowError(f"several diagnoses are marked ({OPTION} picks the columns)")
        if marked:
            return self.sheet.header[marked[0]].lower()
        if self.unmarked is not None:
            return None if vocabulary.is_undiagnosed(self.unmarked) else self.unmarked
        if self.zeros_are_nevi and all(number(row.cell(at)) == 0 for at in self.columns):
            return "nevus"
        raise InvalidError(
            f"row {row.number} marks none of {self.sheet.quote(self.columns)}; say what that "
            "means, as in --unmarked nevus, or --unmarked unknown for no diagnosis"
        )


def find_diagnosis_columns(
    sheet: Sheet, taken: Collection[int], chosen: Sequence[str], unmarked: str | None
) -> NamingColumns | MarkedColumns | None:
    """Return how to read the diagnoses. `taken` columns are known to hold something else."""

    def marked(columns: list[int]) -> MarkedColumns:
        headers = {squeeze(sheet.header[at]) for at in columns}
        isic_2017 = headers == _ISIC_2017_HEADERS and bool(sheet.columns(["image_id"]))
        return MarkedColumns(columns, sheet, unmarked, isic_2017)

    if chosen:
        columns = [sheet.column(name, OPTION) for name in chosen]
        if (
            not sheet.is_headerless
            and all(_holds_marks(sheet, at) for at in columns)
            and (len(columns) > 1 or not vocabulary.is_usual_header(sheet.header[columns[0]]))
        ):
            return marked(columns)
        return NamingColumns(columns)

    free = [at for at, header in enumerate(sheet.header) if header and at not in taken]
    filled = [at for at in free if _filled_share(sheet, at)]
    if sheet.is_headerless:
        likely = [at for at in filled if sheet.holds_diagnoses(at)]
        return _only(sheet, likely) if likely else None
    if exact := [at for at in sheet.columns(vocabulary.DIAGNOSIS_HEADERS) if at in filled]:
        return _only(sheet, exact)
    if sheet.columns(["isic_id"]) and (levels := sheet.columns(_ISIC_LEVELS)):
        return NamingColumns(levels)
    ph2 = sheet.columns(_PH2_HEADERS)
    if len(ph2) == len(_PH2_HEADERS) and sheet.columns(["Histological Diagnosis"]):
        return marked(ph2)

    naming = [
        at
        for at in filled
        if vocabulary.is_about_diagnosis(sheet.header[at]) and not _holds_marks(sheet, at)
    ] or [at for at in filled if vocabulary.is_class_header(sheet.header[at])]
    if marks := _mark_columns(sheet, [at for at in free if at not in naming]):
        if rivals := [at for at in naming if _filled_share(sheet, at) > 0.5]:
            raise _ambiguous(sheet, rivals + marks)
        return marked(marks)
    if naming:
        return _only(sheet, naming)
    if likely := [at for at in filled if sheet.holds_diagnoses(at)]:
        raise _ambiguous(sheet, likely)
    return None


def _only(sheet: Sheet, columns: list[int]) -> NamingColumns:
    if any(len({folded(row.cell(at)) for at in columns}) > 1 for row in sheet.rows):
        raise _ambiguous(sheet, columns)
    return NamingColumns(columns[:1])


def _ambiguous(sheet: Sheet, columns: list[int]) -> InvalidError:
    return InvalidError(
        f"the diagnosis may be in {sheet.quote(columns)}; name its column with {OPTION}, "
        "repeated for columns of marks"
    )


def _mark_columns(sheet: Sheet, free: list[int]) -> list[int]:
    """Return the columns of marks that stand for diagnoses."""
    candidates = [at for at in free if _holds_marks(sheet, at)]
    known = [at for at in candidates if vocabulary.is_diagnosis(sheet.header[at])]
    if not known:
        one_hot = len(candidates) > 1 and max(_mark_counts(sheet, candidates), default=0) == 1
        if one_hot and candidates != free:
            raise _ambiguous(sheet, candidates)
        return candidates if one_hot else []
    counts = _mark_counts(sheet, known)
    if sum(count > 1 for count in counts) > max(1, len(counts) / 20):
        raise _ambiguous(sheet, known)
    # Columns with unfamiliar names count as diagnoses if they mark exactly the remaining rows.
    others = [
        at
        for at in candidates
        if at not in known
        and not any(n and mark(row.cell(at)) for n, row in zip(counts, sheet.rows, strict=True))
    ]
    completed = sorted(known + others)
    return completed if set(_mark_counts(sheet, completed)) == {1} else known


def mark(cell: str) -> bool | None:
    """Return whether a cell is marked, or None where it holds something else."""
    if vocabulary.is_blank(cell) or match_key(cell) in _UNMARKED or number(cell) == 0:
        return False
    return True if match_key(cell) in _MARKED or number(cell) == 1 else None


def _mark_counts(sheet: Sheet, columns: list[int]) -> list[int]:
    return [sum(bool(mark(row.cell(at))) for at in columns) for row in sheet.rows]


def _holds_marks(sheet: Sheet, column: int) -> bool:
    """A column named after a diagnosis may hold a few other values; those rows are left out."""
    cells = [cell for row in sheet.rows if (cell := row.cell(column))]
    slips = sum(mark(cell) is None for cell in cells)
    return slips <= (len(cells) / 2 if vocabulary.is_diagnosis(sheet.header[column]) else 0)


def _filled_share(sheet: Sheet, column: int) -> float:
    return len(sheet.filled(column)) / max(1, len(sheet.rows))
