"""Which column tells patients apart, without ever passing on a person's name."""

import re

from cornerpoint.errors import InvalidError
from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.sheets import Sheet
from cornerpoint.ingest.text import words

OPTION = "--patient-column"

_NO_NAME = re.compile(r"pat(ient)?|pt|paciente|subject|participant|case|study|site|id|no|nr|mrn")
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0$")
_HASH = re.compile(r"[0-9a-f-]{8,}", re.IGNORECASE)
_CAPITALIZED = re.compile(r"[A-Z][a-z]{2,}")


def find_patient_column(sheet: Sheet, chosen: str | None) -> int | None:
    """Return the first column with a usual name that holds ids, or the one that was chosen."""
    if chosen is None:
        found = sheet.columns(vocabulary.PATIENT_HEADERS)
        return next((at for at in found if sheet.filled(at) and not holds_names(sheet, at)), None)
    if not sheet.columns([chosen]):
        return None
    if holds_names(sheet, column := sheet.column(chosen, OPTION)):
        raise InvalidError(
            f"{OPTION} names {chosen!r}, which seems to hold people's names. Every client sees "
            "patient ids, so add a column of numbers or codes with a digit in them"
        )
    return column


def find_names_column(sheet: Sheet) -> int | None:
    found = sheet.columns([*vocabulary.PATIENT_HEADERS, *vocabulary.PERSON_HEADERS])
    return next((at for at in found if holds_names(sheet, at)), None)


def patient_id(cell: str) -> str | None:
    """Return None for what may be a name. pandas writes 12 as 12.0 in a column with gaps."""
    return None if _may_be_a_name(cell) else _WHOLE_FLOAT.sub("", cell)


def holds_names(sheet: Sheet, column: int) -> bool:
    cells = {cell for cell in sheet.filled(column) if not vocabulary.is_undiagnosed(cell)}
    return 4 * sum(map(_may_be_a_name, cells)) > len(cells)


def _may_be_a_name(cell: str) -> bool:
    """Letters without a number may be one, and so may two words beside a number."""
    if _HASH.fullmatch(cell):
        return False
    letters = [word for word in words(cell) if word.isalpha() and not _NO_NAME.fullmatch(word)]
    if not any(map(str.isdigit, cell)):
        return sum(len(word) if word.isascii() else 2 * len(word) for word in letters) > 2
    is_code = cell.isascii() and not (re.search(r"[ ,^]", cell) or _CAPITALIZED.search(cell))
    return not is_code and sum(len(word) > 1 for word in letters) > 1
