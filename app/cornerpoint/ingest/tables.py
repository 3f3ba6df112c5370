"""A table's rows as the labels of the cases that they name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cornerpoint.errors import InvalidError
from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.diagnoses import UnclearRowError, find_diagnosis_columns
from cornerpoint.ingest.matching import Names, find_id_columns, match_rows, settle_id_column
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.ingest.sheets import Row, Sheet
from cornerpoint.ingest.text import number
from cornerpoint.validation import folded

Value = str | int | float

_YEARS = re.compile(r" ?(y|yo|yrs?|years?( old)?)\.?$", re.IGNORECASE)
_OLDEST = 130
_LEADING_ZERO = re.compile(r"\+|0\d")


@dataclass(frozen=True)
class Columns:
    """What the user has said about the columns."""

    id: str | None = None
    diagnosis: Sequence[str] = ()
    lesion: Sequence[str] = ()
    keep: Sequence[str] = ()
    unmarked: str | None = None

    @property
    def named(self) -> list[str]:
        return [*filter(None, [self.id]), *self.diagnosis, *self.lesion, *self.keep]


@dataclass
class TableLabels:
    diagnosis: str | None = None
    lesion_id: str | None = None
    metadata: dict[str, Value] = field(default_factory=dict)

    def joined(self, other: "TableLabels") -> "TableLabels | None":
        """Return what both say together, or None where they disagree."""
        pairs = [(self.diagnosis, other.diagnosis), (self.lesion_id, other.lesion_id)]
        shared = [(value, other.metadata.get(key)) for key, value in self.metadata.items()]
        for ours, theirs in [*pairs, *shared]:
            if ours is not None and theirs is not None and folded(str(ours)) != folded(str(theirs)):
                return None
        return TableLabels(
            self.diagnosis or other.diagnosis,
            self.lesion_id or other.lesion_id,
            other.metadata | self.metadata,
        )


@dataclass
class Table:
    name: str
    has_diagnoses: bool
    labels: dict[str, TableLabels] = field(default_factory=dict)
    refused: set[str] = field(default_factory=set)
    """Cases whose rows are unclear. They are left out, and have been named."""
    namesakes: set[str] = field(default_factory=set)
    """Cases that share the name in a row with another."""


class UnmatchedTableError(InvalidError):
    """The table has diagnoses, and names none of the files."""


def read_table(
    sheet: Sheet, name: str, names: Names, columns: Columns, remarks: Remarks
) -> Table | None:
    """Return the labels in `sheet`, or None where it says nothing about these cases."""
    metadata = _metadata_columns(sheet)
    if columns.id:
        id_columns = (
            [sheet.column(columns.id, "--id-column")] if sheet.columns([columns.id]) else []
        )
    else:
        id_columns = find_id_columns(sheet, names, metadata.values())
    if not id_columns:
        _refuse_unmatched(sheet, names)
        return None

    # Totals and units below the header must not decide what a column holds.
    listed = [row for row in sheet.rows if any(names.loosely(row.cell(at)) for at in id_columns)]
    sample = replace(sheet, rows=listed)
    lesion = _lesion_columns(sample, columns.lesion)
    kept = {key: sheet.column(key, "--keep") for key in columns.keep if sheet.columns([key])}
    taken = {*id_columns, *lesion, *metadata.values()}
    chosen = columns.diagnosis if sheet.columns(columns.diagnosis) else ()
    diagnoses = None
    if chosen or not columns.diagnosis:
        diagnoses = find_diagnosis_columns(sample, taken, chosen, columns.unmarked)
    if not (diagnoses or lesion or metadata or kept):
        return None
    id_column = settle_id_column(sheet, id_columns, names)
    readers = {key: (at, _kept_reader(sample, at)) for key, at in kept.items()}
    readers |= {key: (at, _age if key == "age" else str) for key, at in metadata.items()}

    def labels_of(row: Row) -> TableLabels:
        if sheet.separated and any(row.cells[len(sheet.header) :]):
            raise UnclearRowError("the row has more cells than the header")
        labels = TableLabels(diagnoses.diagnosis(row) if diagnoses else None)
        if lesion and not any(vocabulary.is_undiagnosed(row.cell(at)) for at in lesion):
            labels.lesion_id = "-".join(row.cell(at) for at in lesion)
        for key, (at, read) in readers.items():
            if not vocabulary.is_blank(cell := row.cell(at)):
                if (value := read(cell)) is not None:
                    labels.metadata[key] = value
                elif not vocabulary.is_undiagnosed(cell):
                    remarks.note(
                        "Not kept, since it is no age in years", f"{cell} {_at(name, row)}"
                    )
        return labels

    table = Table(name, diagnoses is not None)
    _fill(table, sheet.rows, id_column, names, labels_of, remarks)
    used = {*taken, *kept.values(), *(diagnoses.columns if diagnoses else ())}
    if diagnoses:
        remarks.note(f"Diagnoses are from {name}", sheet.quote(diagnoses.columns))
    if unused := sheet.quote(at for at in range(len(sheet.header)) if at not in used):
        option = "--keep" if diagnoses else "--keep or --diagnosis-column"
        remarks.note(f"Columns of {name} that stay out unless {option} names them", unused)
    return table


def _fill(
    table: Table,
    rows: list[Row],
    id_column: int,
    names: Names,
    labels_of: Callable[[Row], TableLabels],
    remarks: Remarks,
) -> None:
    rows_of: dict[str, list[Row]] = defaultdict(list)
    for row, found in zip(rows, match_rows(rows, id_column, names), strict=True):
        place = f"{row.cell(id_column)} {_at(table.name, row)}".strip()
        if len(found) == 1:
            rows_of[found[0].id].append(row)
        elif found:
            table.namesakes.update(source.id for source in found)
            remarks.leave_out("rows that fit several files (give the folder too)", place)
        else:
            remarks.leave_out("rows without a file", place)
    for case_id, its_rows in rows_of.items():
        place = f"{case_id} {_at(table.name, *its_rows)}"
        try:
            labels = labels_of(its_rows[0])
            for row in its_rows[1:]:
                joined = labels.joined(labels_of(row))
                if joined is None:
                    raise UnclearRowError("the id is repeated, in rows that disagree")
                labels = joined
        except UnclearRowError as error:
            table.refused.add(case_id)
            remarks.leave_out(str(error), place)
            continue
        table.labels[case_id] = labels
        for row in its_rows[1:]:
            remarks.leave_out("rows that repeat another", f"{case_id} {_at(table.name, row)}")


def _at(name: str, *rows: Row) -> str:
    return f"({name} row{'s' * (len(rows) > 1)} {', '.join(str(row.number) for row in rows)})"


def _refuse_unmatched(sheet: Sheet, names: Names) -> None:
    if any(map(names.loosely, sheet.header)):
        raise UnmatchedTableError("the table has no header; add a row such as image,diagnosis")
    if any(vocabulary.is_about_diagnosis(h) or vocabulary.is_diagnosis(h) for h in sheet.header):
        raise UnmatchedTableError(
            "no row names a file of the folder; one column must hold the file names, and "
            f"--id-column picks it among {sheet.quote(range(len(sheet.header)))}"
        )


def _metadata_columns(sheet: Sheet) -> dict[str, int]:
    found = {key: sheet.columns(headers) for key, headers in vocabulary.METADATA_HEADERS.items()}
    return {key: columns[0] for key, columns in found.items() if columns}


def _lesion_columns(sheet: Sheet, chosen: Sequence[str]) -> list[int]:
    if chosen:
        found = sheet.columns(chosen)
        return [sheet.column(name, "--lesion-column") for name in chosen] if found else []
    lesion = sheet.columns(vocabulary.LESION_HEADERS)[:1]
    if lesion and (patient := sheet.columns(vocabulary.PATIENT_HEADERS)[:1]):
        # Search shows one picture a lesion, so every patient's "lesion 1" would hide the others.
        first = [row for row in sheet.rows if number(row.cell(lesion[0])) == 1]
        if len({row.cell(patient[0]) for row in first}) > 1:
            raise InvalidError(
                "several patients have a lesion 1; to tell their lesions apart, pass "
                f"--lesion-column {sheet.quote(patient)} --lesion-column {sheet.quote(lesion)}"
            )
    return lesion


def _age(cell: str) -> Value | None:
    years = number(_YEARS.sub("", cell))
    return years if years is not None and 0 <= years <= _OLDEST else None


def _kept_reader(sheet: Sheet, column: int) -> Callable[[str], Value | None]:
    """A column is numeric only as a whole, so that codes such as 007 and 120 both stay text."""
    cells = {cell for row in sheet.rows if not vocabulary.is_blank(cell := row.cell(column))}
    numeric = all(number(cell) is not None and not _LEADING_ZERO.match(cell) for cell in cells)
    return number if numeric else str
