"""Which file a table's cell names, and which column names the files."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from cornerpoint.errors import InvalidError
from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.folders import Source, without_suffix
from cornerpoint.ingest.sheets import Row, Sheet
from cornerpoint.ingest.text import match_key, number, squeeze, visible

_WHOLE_NUMBER = re.compile(r"0*(\d{1,15})(?:\.0+)?")
_DEEPEST_PATH = 32


class Names:
    """Finds cases by id, file name or path, with or without the extension."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.count = len(sources)
        self._exact: dict[str, list[Source]] = defaultdict(list)
        self._loose: dict[str, list[Source]] = defaultdict(list)
        self._whole_paths: set[str] = set()
        for source in sources:
            paths = [visible(path.as_posix()) for path in (source.place, *source.copies)]
            self._whole_paths.update(map(_loosen, paths))
            tails = {source.id, *(tail for path in paths for tail in _tails(path))}
            for name in tails | set(map(without_suffix, tails)):
                self._exact[name].append(source)
            for name in set(map(_loosen, tails)):
                self._loose[name].append(source)

    def exactly(self, cell: str) -> list[Source]:
        return self._exact.get(cell.replace("\\", "/"), [])

    def loosely(self, cell: str) -> list[Source]:
        """Allow another letter case or extension, lost leading zeros, and a longer path."""
        whole, *tails = map(_loosen, _tails(cell.replace("\\", "/")))
        names = [whole, *(tail for tail in tails if tail in self._whole_paths)]
        return next((self._loose[name] for name in names if name in self._loose), [])


def match_rows(rows: Sequence[Row], column: int, names: Names) -> list[list[Source]]:
    """Return the cases that each row may mean. A case with a row of its very name has no other."""
    exact = [names.exactly(row.cell(column)) for row in rows]
    claimed = {source.id for found in exact if len(found) == 1 for source in found}
    matches = []
    for row, found in zip(rows, exact, strict=True):
        found = found or [s for s in names.loosely(row.cell(column)) if s.id not in claimed]
        if len(found) > 1:
            # Another column may give the folder.
            name = row.cell(column)
            paths = (f"{cell}/{name}" for cell in row.cells if cell)
            narrowed = {s.id: s for path in paths for s in names.loosely(path)}
            found = list(narrowed.values()) if len(narrowed) == 1 else found
        matches.append(found)
    return matches


def find_id_columns(sheet: Sheet, names: Names, taken: Collection[int]) -> list[int]:
    """Return the columns with the best claim to name the files; more than one is a tie."""
    headers = [squeeze(header) for header in sheet.header]
    pictures = [at for at, name in enumerate(headers) if vocabulary.PICTURE_HEADER.fullmatch(name)]
    cases = [at for at, name in enumerate(headers) if vocabulary.CASE_HEADER.fullmatch(name)]
    others = [at for at in range(len(headers)) if at not in taken]

    def hits(column: int) -> list[str]:
        return [cell for cell in {row.cell(column) for row in sheet.rows} if names.loosely(cell)]

    def beyond_chance(column: int) -> bool:
        """Guard against chance: any column of numbers matches a few numbered files."""
        cells = hits(column)
        most = 2 * len(cells) > min(len(sheet.rows), names.count)
        return any(number(cell) is None for cell in cells) or (most and not (pictures or cases))

    return (
        list(filter(hits, pictures))
        or list(filter(hits, cases))
        or list(filter(beyond_chance, others))
    )


def settle_id_column(sheet: Sheet, columns: list[int], names: Names) -> int:
    """Return the column that says all that the others do, or refuse to guess."""
    if len(columns) == 1:
        return columns[0]
    matches = {at: match_rows(sheet.rows, at, names) for at in columns}
    best = max(columns, key=lambda at: sum(len(found) == 1 for found in matches[at]))
    for at in columns:
        for ours, theirs in zip(matches[best], matches[at], strict=True):
            if len(theirs) == 1 and ours != theirs:
                raise InvalidError(
                    f"the columns {sheet.quote(columns)} all name files; pick one with --id-column"
                )
    return best


def _tails(path: str) -> list[str]:
    parts = path.split("/")[-_DEEPEST_PATH:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _loosen(name: str) -> str:
    name = without_suffix(match_key(name))
    whole_number = _WHOLE_NUMBER.fullmatch(name)
    return whole_number[1] if whole_number else name
