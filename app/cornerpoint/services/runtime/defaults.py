"""A collection's own scales, weights and typical distances, from one calibration to the next."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.descriptor.calibration import Calibration, sample_pairs, typical
from cornerpoint.descriptor.definitions import ColorMetric
from cornerpoint.descriptor.distance import Distance, normalized
from cornerpoint.descriptor.features import HISTOGRAM, FeatureSet
from cornerpoint.descriptor.typicality import PROBES, Typicality, rival_distances
from cornerpoint.errors import InvalidError
from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.layout import Weighting
from cornerpoint.services.runtime.statistics import Measuring, Statistics
from cornerpoint.storage.cases import vector_rows
from cornerpoint.storage.collections import CollectionRecord

_TRANSPORT_PAIRS = 512
_MEASURED_WHILE_WAITING = 10_000


class CollectionDefaults:
    def __init__(
        self,
        features: FeatureSet,
        record: CollectionRecord,
        calibration: Calibration,
        index: CaseIndex,
        statistics: Statistics,
    ) -> None:
        self.features, self.calibration, self.statistics = features, calibration, statistics
        self._index, self._generation, self._fits = index, record.generation, record.fits
        self._typicality: tuple[FloatArray, Typicality] | None = None

    @cached_property
    def distance(self) -> Distance:
        """How cases are compared when a query says nothing."""
        features, scales = self.features, self.scales(self.features.color_metric)
        weights = features.default_weights()
        if self._fits:
            # A fit keeps weight ÷ scale, so that new scales leave its effect as it was.
            weights = normalized(features.ordered(self._fits[-1], "weights") * scales)
        units = self.calibration.units
        return Distance(features, weights, scales, units, "sum", features.color_metric)

    @cached_property
    def usual_weighting(self) -> Weighting:
        return self.without_transport(self.distance)

    def scales(self, color_metric: ColorMetric) -> FloatArray:
        """Return shape (features,), with the histogram's scale under `color_metric`."""
        features = self.features
        scales = self.calibration.scales[: len(features)].copy()
        if color_metric == "l1":
            return scales
        if features.colors is None:
            raise InvalidError("color_metric: this collection has no color histogram")
        scale = self.calibration.scales[-1]
        if color_metric != "quadratic":
            scale = self.statistic(color_metric, lambda: self._transport_scale(color_metric))[0]
        scales[features.positions[HISTOGRAM]] = scale
        return scales

    def statistic(self, name: str, measuring: Measuring) -> FloatArray:
        """Return numbers that are measured once for this calibration."""
        return self.statistics.current(name, self._generation, measuring)

    def percentiles(self, distance: Distance, totals: FloatArray) -> list[float | None]:
        """Place `totals` among the collection's own distances to the nearest other lesion."""
        if len(self._index) <= _MEASURED_WHILE_WAITING:
            rivals: FloatArray | None = self.statistic("nearest", self._rival_distances)
        else:
            rivals = self.statistics.recent("nearest", self._generation, self._rival_distances)
        if rivals is None:
            return [None] * len(totals)
        known = self._typicality
        if known is None or known[0] is not rivals:
            known = self._typicality = rivals, Typicality(rivals, self.features.index_layout)
        return known[1].percentiles(self.without_transport(distance), totals)

    def without_transport(self, distance: Distance) -> Weighting:
        """Under its own scale, `quadratic` is a close and cheap stand-in for the transports."""
        if distance.color_metric in {"l1", "quadratic"}:
            return distance.weighting
        scales = distance.scales.copy()
        scales[self.features.positions[HISTOGRAM]] = self.calibration.scales[-1]
        return replace(distance, scales=scales, color_metric="quadratic").weighting

    def _rival_distances(self) -> FloatArray:
        if len(self._index) > _MEASURED_WHILE_WAITING:
            self._index.settle()  # Else each probe reads every case that is not yet grouped.
        rivals = [np.empty(0)]
        for case in self.statistics.sample(PROBES):
            self.statistics.require_open()
            rivals.append(rival_distances(self._index, self.usual_weighting, case.id).ravel())
        return np.concatenate(rivals)

    def _transport_scale(self, color_metric: ColorMetric) -> FloatArray:
        features = self.features
        vectors = (case.vector for case in self.statistics.sample(_TRANSPORT_PAIRS))
        rows = features.indexed(vector_rows(vectors, features.layout.width))
        ones = np.ones(len(features))
        distance = Distance(features, ones, ones, self.calibration.units, "sum", color_metric)
        pairs = zip(*sample_pairs(len(rows), _TRANSPORT_PAIRS), strict=True)
        distances = [distance.per_feature(rows[a], rows[b : b + 1])[0] for a, b in pairs]
        return typical(np.reshape(distances, (-1, len(features))))[[features.positions[HISTOGRAM]]]
