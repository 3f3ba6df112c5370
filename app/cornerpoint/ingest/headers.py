"""Tables whose first row is no header, or whose header lacks its first cell."""

from dataclasses import replace

from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.matching import Names
from cornerpoint.ingest.sheets import Sheet


def mend_header(sheet: Sheet, names: Names) -> Sheet:
    """Where there is no header, every row is kept and the columns are called `column 1` and on."""
    if _lacks_first_cell(sheet, names):
        return replace(sheet, header=["", *sheet.header])
    labels = [cell for cell in sheet.header if cell]
    is_numbered = len(labels) > 1 and labels == [str(at) for at in range(len(labels))]
    # pandas numbers the columns of a frame that has no names, but `0,1` may be a row as well.
    if is_numbered and not all(row.cell(len(sheet.header) - 1).isdecimal() for row in sheet.rows):
        rows = sheet.rows
    elif _is_a_row(sheet, names):
        rows = [*sheet.top, *sheet.rows]
    else:
        return sheet
    header = [f"column {at + 1}" for at in range(max(len(row.cells) for row in rows))]
    return replace(sheet, header=header, rows=rows, is_headerless=True)


def _is_a_row(sheet: Sheet, names: Names) -> bool:
    if any(map(vocabulary.is_id_header, sheet.header)):
        return False
    return any(
        names.loosely(cell) or (vocabulary.is_diagnosis(cell) and sheet.holds_diagnoses(at))
        for at, cell in enumerate(sheet.header)
    )


def _lacks_first_cell(sheet: Sheet, names: Names) -> bool:
    """R writes the names of the rows with no cell above them."""
    width = len(sheet.header)
    if not (sheet.separated and sheet.rows) or any(map(names.loosely, sheet.header)):
        return False
    if any(len(row.cells) != width + 1 for row in sheet.rows):
        return False

    def hits(column: int) -> int:
        return sum(bool(names.loosely(row.cell(column))) for row in sheet.rows)

    for at, header in enumerate(sheet.header):
        if vocabulary.is_id_header(header):
            return hits(at + 1) > hits(at)
    return hits(0) > 0 and any(row.cell(width) for row in sheet.rows) and not hits(width)
