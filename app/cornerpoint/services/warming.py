"""Compiling the kernels, or loading them from their cache, before any request waits for one."""

from contextlib import suppress

from cornerpoint.descriptor.features import features_of
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe, describe_lesion
from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.synthetic import synthetic_lesion
from cornerpoint.index import cases
from cornerpoint.services.service import Service


def _describing() -> None:
    image, mask, _ = synthetic_lesion(0)
    read_lesion(image, None)
    lesion = read_lesion(image, mask)
    for preset in PRESETS:
        features = features_of(Descriptor(preset=preset).completed().model_dump_json())
        describe(features, describe_lesion(features, lesion, {}).diagrams, {})


# Each stands alone, so that a first start can compile them side by side.
WARM_UPS = (
    _describing,
    cases.warm_up,
)


def warm_up() -> None:
    for step in WARM_UPS:
        step()


def load_collections(service: Service) -> None:
    """Bring every collection into memory. One that fails is tried again when it is asked for."""
    with suppress(UnavailableError):
        for name in service.names():
            with suppress(NotFoundError):
                service.view(name)
