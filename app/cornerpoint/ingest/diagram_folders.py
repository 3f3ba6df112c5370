"""Which case, and which of its diagrams, each file of a folder is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from cornerpoint.errors import InvalidError
from cornerpoint.ingest import vocabulary
from cornerpoint.ingest.diagram_files import pick_dimension, read_diagram_file
from cornerpoint.ingest.folders import DIAGRAM_SUFFIXES, Source, without_suffix
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.ingest.text import match_key

DEFAULT_NAME = "diagram"


class Survey(NamedTuple):
    """What planning needs of a file, so that a folder's points are never all in memory."""

    path: Path
    counts: dict[int, int]
    least: float
    greatest: float


@dataclass(frozen=True)
class DiagramSet:
    """How to read a folder's diagrams, and the collection that would hold them."""

    names: list[str]
    dimension: int
    value_range: tuple[float, float]


def may_be_diagram(place: PurePath) -> bool:
    return place.suffix.lower() in ("", *DIAGRAM_SUFFIXES)


def fit_center(path: Path, encoding: str) -> Survey:
    file = read_diagram_file(path, encoding)
    points = chain.from_iterable(file.points.values())
    values = [value for point in points for value in point if value != math.inf]
    return Survey(path, file.counts(), min(values, default=0), max(values, default=0))


def name_diagram(place: PurePath, names: Sequence[str]) -> tuple[str, PurePath] | None:
    """Return which diagram a file is, and the place of its case.

    The diagram `red` of the case `a` is `a/red.txt`, `red/a.txt` or `a_red.txt`.
    """
    stem = without_suffix(place.name)
    for name in sorted(names, key=len, reverse=True):  # `excess_red` before `red`
        if match_key(stem) == match_key(name):
            return name, place.parent if place.parent.name else place
        if found := re.fullmatch(rf"(.*[^.])[-_. ]{re.escape(name)}", stem, re.IGNORECASE):
            return name, place.with_name(found[1])
    for name in names:
        if match_key(place.parent.name) == match_key(name):
            return name, place.parent.parent / stem
    return None


def group_diagrams(
    surveys: dict[PurePath, Survey], names: Sequence[str], dimension: int | None, remarks: Remarks
) -> tuple[list[Source], DiagramSet]:
    """Return the cases that have one file for each of `names`, by default a single diagram."""
    if not names:
        _refuse_repeating_layout(surveys)
        names = [DEFAULT_NAME]
    files: dict[PurePath, list[tuple[str, PurePath]]] = defaultdict(list)
    for place in surveys:
        named = name_diagram(place, names)
        if len(names) == 1 and (not named or named[1] != place.parent):
            named = names[0], place  # The id is then the whole stem.
        if named:
            files[named[1]].append((named[0], place))
        else:
            remarks.leave_out(f"named after none of the diagrams {', '.join(names)}", place)
    sources = []
    for case, its_files in files.items():
        if sorted(name for name, _ in its_files) == sorted(names):
            sources.append(Source(case, {name: surveys[place].path for name, place in its_files}))
        else:
            remarks.leave_out(f"cases without exactly one file each for {', '.join(names)}", case)
    counts = [found.counts for found in surveys.values()]
    chosen = settle_dimension(counts, dimension, remarks)
    return sources, DiagramSet(list(names), chosen, _value_range(list(surveys.values())))


def settle_dimension(counts: Iterable[dict[int, int]], wanted: int | None, remarks: Remarks) -> int:
    """Return the dimension to use, given each file's counts, and report the unused ones."""
    points: Counter[int] = Counter()
    for its_counts in counts:
        points.update(its_counts)
    chosen = pick_dimension(points, wanted)
    unused = [f"{n:,} in dimension {key}" for key, n in sorted(points.items()) if key != chosen]
    if unused:
        remarks.note(f"Dimension {chosen} is used (--dimension). Points left unused", *unused)
    return chosen


def _refuse_repeating_layout(places: Iterable[PurePath]) -> None:
    """Where folders hold the same names, either the folders or the files may be the cases."""
    stems: dict[PurePath, set[str]] = defaultdict(set)
    for place in places:
        stems[place.parent].add(without_suffix(place.name))
    first, *others = stems.values()
    sorted_by_diagnosis = any(vocabulary.is_diagnosis(folder.name) for folder in stems)
    if len(first) > 1 and first in others and not sorted_by_diagnosis:
        fewer = min(first, {folder.name for folder in stems}, key=len)
        example = " ".join(f"--diagram {name}" for name in sorted(fewer)[:12])
        raise InvalidError(
            "several folders hold files of the same names; say which names are those of a "
            f"case's diagrams, as in {example}"
        )


def _value_range(surveys: list[Survey]) -> tuple[float, float]:
    """[0, 1] where most files keep to it, so that a stray one is refused and squeezes no other."""
    if 2 * sum(found.least >= 0 and found.greatest <= 1 for found in surveys) > len(surveys):
        return 0, 1
    least = math.floor(min(0, *(found.least for found in surveys)))
    return least, math.ceil(max(1, *(found.greatest for found in surveys)))
