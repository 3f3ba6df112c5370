"""Compiling the kernels, or loading them from their cache, before any request waits for one."""

from contextlib import suppress

import numpy as np

from cornerpoint.color.space import ColorSpace
from cornerpoint.descriptor.features import features_of
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe, describe_lesion
from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.synthetic import synthetic_lesion
from cornerpoint.index import cases
from cornerpoint.index.layout import Layout, Metric
from cornerpoint.learning.chart import Chart, gaps, survey
from cornerpoint.learning.solver import nonnegative_least_squares
from cornerpoint.services.service import Service
from cornerpoint.services.staging import sweep
from cornerpoint.topology.bottleneck import bottleneck_matching
from cornerpoint.topology.sketches import lower_bounds


def _describing() -> None:
    image, mask, _ = synthetic_lesion(0)
    read_lesion(image, None)
    lesion = read_lesion(image, mask)
    for preset in PRESETS:
        features = features_of(Descriptor(preset=preset).completed().model_dump_json())
        describe(features, describe_lesion(features, lesion, {}).diagrams, {})


def _matching() -> None:
    births = np.arange(1000.0)  # Too many long-lived points to scan, so that bisecting runs too.
    diagram = np.column_stack([births, births + 10])
    bottleneck_matching(diagram, diagram)


def _bounding() -> None:
    lower_bounds(np.zeros((1, 2)), np.zeros((1, 1, 2)))
    colors, histograms = ColorSpace(np.eye(2)), np.eye(2)[:1]
    # Equal histograms leave nothing to solve, so POT, which is slow to import, waits for a need.
    colors.distances("emd", histograms[0], histograms)
    colors.distances("reduced", histograms[0], histograms)


def _voting() -> None:
    nonnegative_least_squares(np.eye(2), np.ones(2), np.ones(2))
    layout, rows, ones = Layout((1,), (Metric.L1,)), np.ones((1, 1), np.float32), np.ones(1)
    places = Chart.of(layout, ones, survey(layout, ones, rows), ones).places(rows)
    gaps(places, places)


# Each stands alone, so that a first start can compile them side by side.
WARM_UPS = (
    _describing,
    _matching,
    _bounding,
    cases.warm_up,
    _voting,
)


def warm_up() -> None:
    for step in WARM_UPS:
        step()


def load_collections(service: Service) -> None:
    """Bring every collection into memory. One that fails is tried again when it is asked for."""
    with suppress(UnavailableError):
        sweep(service.database, at_start=True)
        for name in service.names():
            with suppress(NotFoundError):
                service.view(name)
