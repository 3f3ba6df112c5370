"""The ways to describe photographs, by name."""

from dataclasses import replace
from pathlib import Path

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.descriptor.definitions import Preset
from cornerpoint.descriptor.dermoscopy import DERMOSCOPY
from cornerpoint.descriptor.hybrid import MANIFEST, lacking_models, load_preset, without_models
from cornerpoint.descriptor.published import PUBLISHED
from cornerpoint.errors import ConflictError, InvalidError
from cornerpoint.validation import refuse_unknown

SHIPPED = Path(__file__).parents[1] / "models/hybrid"
DEFAULT_PRESET = "hybrid"
_HYBRID, _FINDER = load_preset(SHIPPED)


def _refusing_non_lesions(preset: Preset) -> Preset:
    """The first presets' finder outlines anything, so the default's is asked before it."""

    def find_mask(pixels: ByteArray) -> tuple[BoolArray, list[str]]:
        _FINDER.require_lesion(pixels)
        return preset.find_mask(pixels)

    return replace(preset, find_mask=find_mask)


PRESETS: dict[str, Preset] = {
    "published": _refusing_non_lesions(PUBLISHED),
    "dermoscopy": _refusing_non_lesions(DERMOSCOPY),
    DEFAULT_PRESET: _HYBRID,
}


def add_presets(folder: Path) -> None:
    """Offer the trained preset in `folder`, or those in its subfolders."""
    within = sorted(manifest.parent for manifest in folder.glob(f"*/{MANIFEST}"))
    for place in within or [folder]:
        preset, _ = load_preset(place)
        name = preset.name.partition("@")[0]
        if PRESETS.setdefault(name, preset).name != preset.name:
            raise InvalidError(f"{place}: there is another preset called {name!r}")


def preset_named(name: str) -> Preset:
    """Return a preset that this service can run. Its name may end with the hash of its models."""
    if "@" not in name:
        refuse_unknown("preset", [name], PRESETS)
        return PRESETS[name]
    preset = stored_preset(name)
    if not preset.models:
        raise ConflictError(lacking_models(name))
    return preset


def stored_preset(name: str) -> Preset:
    """Return the preset of a completed descriptor, whether or not its models are here."""
    return next((one for one in PRESETS.values() if one.name == name), None) or without_models(name)
