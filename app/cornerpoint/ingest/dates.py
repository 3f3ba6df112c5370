"""Dates as people and spreadsheets write them. The order of day and month is never guessed."""

import datetime
import re
from collections.abc import Iterable

from cornerpoint.ingest.date_order import DateOrder
from cornerpoint.ingest.text import match_key, words

# In English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_FILLERS = re.compile(
    r"st|nd|rd|th|er|of|de|del|the|[年月日년월일]|(mon|tue|wed|thu|fri|sat|sun)(s|rs?)?|\w+day"
)
_TIME = re.compile(
    r"(?:t|,? +(?:at +)?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? *(?:[ap]\.?m\.?)? *"
    r"(?:z|[a-z]{3,4})? *(?:[-+]\d\d:?(?:\d\d)?)?$"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\.0|[t_ ]?\d{6}(?:\.\d+)?z?)?")
_SERIAL = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_EARLIEST = datetime.date(1900, 1, 1)


class DateReader:
    """Reads the cells of one column, whose unambiguous dates show how to read the others."""

    def __init__(self, cells: Iterable[str], order: DateOrder | None = None) -> None:
        self._readings = {cell: _readings(cell, order) for cell in set(cells)}
        shown = {next(iter(found)) for found in self._readings.values() if len(found) == 1}
        shown.discard(None)
        self.order = shown.pop() if len(shown) == 1 else None

    def candidates(self, cell: str) -> list[datetime.date]:
        """Return the one date that a cell means, several if that is unclear, or none."""
        found = self._readings[cell]
        return [found[self.order]] if self.order in found else sorted(set(found.values()))


def _readings(cell: str, stated: DateOrder | None) -> dict[DateOrder | None, datetime.date]:
    """Return each date that a cell may mean, by the order that gives it. None needs no order."""
    text = _TIME.sub("", match_key(cell[:80]))
    if serial := _SERIAL.fullmatch(text):
        day = _SPREADSHEET_EPOCH + datetime.timedelta(int(serial[1]))
        return _possible({None: (day.year, day.month, day.day)})
    compact = _COMPACT.fullmatch(text)
    parts = compact.groups() if compact else re.findall(r"\d+|[^\W\d]+", " ".join(words(text)))
    parts = [part for part in parts if not _FILLERS.fullmatch(part)]
    numbers = [part for part in parts if part.isdecimal()]
    if len(parts) != 3 or len(numbers) < 2 or any(len(part) not in (1, 2, 4) for part in numbers):
        return {}
    if len(numbers) == 2:
        year_first = len(numbers[0]) == 4 or (stated == DateOrder.YMD and len(numbers[1]) < 4)
        year, day_of_month = numbers if year_first else numbers[::-1]
        month = _month(next(part for part in parts if not part.isdecimal()))
        return _possible({None: (_year(year), month, int(day_of_month))})
    if len(numbers[0]) == 4:
        return _possible({None: (int(numbers[0]), int(numbers[1]), int(numbers[2]))})
    orders = [stated] if stated else list(DateOrder)
    if len(numbers[2]) == 4:
        orders = [order for order in orders if order != DateOrder.YMD] or [
            DateOrder.DMY,
            DateOrder.MDY,
        ]
    elif not stated and "-" not in text:
        orders.remove(DateOrder.YMD)
    fields = {order: dict(zip(order, numbers, strict=True)) for order in orders}
    return _possible({key: (_year(f["y"]), int(f["m"]), int(f["d"])) for key, f in fields.items()})


def _possible(
    triples: dict[DateOrder | None, tuple[int, int, int]],
) -> dict[DateOrder | None, datetime.date]:
    tomorrow = datetime.date.today() + datetime.timedelta(1)  # Somewhere it is that already.
    dates = {}
    for order, triple in triples.items():
        try:
            dates[order] = datetime.date(*triple)
        except ValueError:
            continue
    return {order: day for order, day in dates.items() if _EARLIEST < day <= tomorrow}


def _month(word: str) -> int:
    """Return the one month whose name starts so, and else 0."""
    fitting = [at for at, names in enumerate(_MONTHS, start=1) if f" {word}" in f" {names}"]
    return fitting[0] if len(fitting) == 1 and len(word) >= 3 else 0


def _year(digits: str) -> int:
    """Two digits are a year from 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) != 2 else year + (1900 if year >= 69 else 2000)
