"""The ways to describe photographs, by name."""

from cornerpoint.descriptor.definitions import Preset
from cornerpoint.descriptor.dermoscopy import DERMOSCOPY
from cornerpoint.descriptor.published import PUBLISHED

PRESETS: dict[str, Preset] = {"published": PUBLISHED, "dermoscopy": DERMOSCOPY}
DEFAULT_PRESET = "dermoscopy"
