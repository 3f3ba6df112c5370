"""An archive's members as checked values. Nothing in an archive is trusted."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from cornerpoint.arrays import Diagram, FloatArray
from cornerpoint.descriptor.calibration import Calibration
from cornerpoint.descriptor.features import FeatureSet, features_of
from cornerpoint.errors import InvalidError, located
from cornerpoint.services.backup.members import unpacked
from cornerpoint.services.backup.profile_rows import ArchivedProfiles
from cornerpoint.services.backup.records import (
    IMAGE_SUFFIXES,
    VERSION,
    ArchivedCase,
    ArchivedCases,
    ArchivedCollection,
    Manifest,
)
from cornerpoint.services.cases.cases import relabeled, unlabeled
from cornerpoint.services.cases.transaction import Draft
from cornerpoint.storage.attachments import Pictures
from cornerpoint.storage.cases import vector_bytes
from cornerpoint.topology.diagrams import check_diagram
from cornerpoint.validation import refuse_unknown

Model = TypeVar("Model", bound=BaseModel)


class ArchiveReader:
    """For each of `names` call `collection`, `statistics`, `cases`, `profiles`; then `finish`."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._members = unpacked(pieces)
        manifest = self._json("manifest.json")
        if isinstance(manifest, dict) and manifest.get("version", VERSION) not in (1, VERSION):
            raise InvalidError(f"the archive is newer than version {VERSION}; upgrade Cornerpoint")
        self.names = _checked(Manifest, manifest, "manifest.json").collections

    def collection(self) -> tuple[ArchivedCollection, FeatureSet, Calibration]:
        facts = _checked(ArchivedCollection, self._json("collection.json"), "collection.json")
        features = features_of(facts.descriptor.completed().model_dump_json())
        layout = features.index_layout
        if (len(facts.scales), len(facts.units)) != (len(layout.sizes), layout.width):
            raise _damaged("the scales do not fit the descriptor")
        if not all(features.ordered(fit, "fits").any() for fit in facts.fits):
            raise _damaged("a fit has no weights")
        return facts, features, Calibration(np.array(facts.scales), np.array(facts.units))

    def statistics(self, facts: ArchivedCollection) -> list[tuple[str, int, FloatArray]]:
        sizes = [statistic.size for statistic in facts.statistics]
        numbers = self._numbers("statistics.f64", "<f8", sum(sizes))
        if not np.isfinite(numbers).all():
            raise _damaged("a statistic is not finite")
        parts = np.split(numbers, np.cumsum(sizes, dtype=np.int64))
        return [(s.name, s.generation, p) for s, p in zip(facts.statistics, parts, strict=False)]

    def cases(self, features: FeatureSet, count: int) -> Iterator[Draft]:
        last, width = "", features.layout.width
        while count > 0:
            part = _checked(ArchivedCases, self._json("cases.json"), "cases.json").cases
            rows = self._numbers("vectors.f32", "<f4", len(part) * width).reshape(-1, width)
            if not np.isfinite(rows).all():
                raise _damaged("a vector is not finite")
            features.indexed(rows)  # Refuses what is no histogram.
            count -= len(part)
            for case, row in zip(part, rows, strict=True):
                if case.id <= last or count < 0:
                    raise _damaged("its cases are out of order, or too many")
                last = case.id
                record = relabeled(unlabeled(case.id, vector_bytes(row)), case)._replace(
                    corrected=case.corrected,
                    has_diagrams=bool(case.diagrams),
                    picture=orjson.dumps(case.picture).decode() if case.picture else None,
                )
                diagrams = self._diagrams(features, case) if case.diagrams else {}
                yield Draft(record, diagrams, self._pictures() if case.picture else None)

    def profiles(self) -> ArchivedProfiles:
        return _checked(ArchivedProfiles, self._json("profiles.json"), "profiles.json")

    def finish(self) -> None:
        """Check the checksum."""
        for name, _ in self._members:
            raise _damaged(f"{name} does not belong in it")

    def _diagrams(self, features: FeatureSet, case: ArchivedCase) -> dict[str, Diagram]:
        sizes = list(case.diagrams.values())
        points = self._numbers("diagrams.f64", "<f8", 2 * sum(sizes)).reshape(-1, 2)
        with located(f"case {case.id!r} in the archive"):
            refuse_unknown("diagram", case.diagrams, features.diagram_names)
            check_diagram(points, features.value_range)
        return dict(zip(case.diagrams, np.split(points, np.cumsum(sizes)), strict=False))

    def _pictures(self) -> Pictures:
        thumbnail, mask = self._next("thumbnail.jpg")[1], self._next("mask.png")[1]
        media_types = {f"image.{suffix}": kind for kind, suffix in IMAGE_SUFFIXES.items()}
        ending, image = self._next(*media_types)
        return Pictures(media_types[ending], thumbnail, mask, image)

    def _next(self, *endings: str) -> tuple[str, bytes]:
        name, content = next(self._members, ("its end", b""))
        for ending in endings:
            if name.endswith(ending):
                return ending, content
        raise _damaged(f"it has {name} in place of {endings[0]}")

    def _json(self, name: str) -> Any:
        try:
            return orjson.loads(self._next(name)[1])
        except orjson.JSONDecodeError:
            raise _damaged(f"{name} is not JSON") from None

    def _numbers(self, name: str, dtype: str, count: int) -> NDArray[Any]:
        content = self._next(name)[1]
        if len(content) != count * np.dtype(dtype).itemsize:
            raise _damaged(f"{name} has the wrong size")
        return np.frombuffer(bytearray(content), dtype)


def _checked(model: type[Model], found: Any, member: str) -> Model:
    try:
        return model.model_validate(found)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise _damaged(f"{member}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _damaged(cause: str) -> InvalidError:
    return InvalidError(f"the archive is damaged: {cause}")
