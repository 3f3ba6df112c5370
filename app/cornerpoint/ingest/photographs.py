"""Which pictures are photographs, and which are their masks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from cornerpoint.ingest.folders import JPEG_SUFFIXES, Source, telling_folders, without_suffix
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.ingest.text import match_key, squeeze, words

_MASK = r"(?:lesion[-_. ]?)?(?:masks?|segmentations?|seg|gt|ground[-_. ]?truth)"
_MASK_NAME = re.compile(rf"(?:(.+?)[-_. ]+)?{_MASK}|(?:mask|seg)[-_. ]+(.+)")
_LESION_NAME = re.compile(r"(.+)[-_. ]lesion")
_MASK_FOLDER = re.compile(_MASK)
_PERHAPS_MASK_FOLDER = re.compile(rf"{_MASK}|truth|labels?|annotations?")
# What PH² and the ISIC challenges ship beside their photographs.
_ANNOTATION = re.compile(r"imd\d+_r\d+_label\d+|.+_superpixels|isic_\d+_attribute_\w+")


class _Mask(NamedTuple):
    place: PurePath
    path: Path
    stem: str
    """Its photograph's stem; "" means the only photograph in its folder."""
    certain: bool
    """If False, it is a mask only where a photograph with that stem exists."""


def pair_photographs(
    pictures: dict[PurePath, Path], masks: dict[PurePath, Path], remarks: Remarks
) -> list[Source]:
    """Return the photographs among `pictures`, each with its mask. `masks` are known to be such."""
    candidates = [_as_mask(place, path, known=True) for place, path in masks.items()]
    sources = []
    for place, path in pictures.items():
        if _ANNOTATION.fullmatch(_stem(place)):
            remarks.leave_out("annotations other than a lesion's mask", place)
        elif mask := _as_mask(place, path, known=False):
            candidates.append(mask)
        else:
            sources.append(Source(place, {"image": path}))

    owners = _Owners(sources)
    unclaimed = [mask for mask in candidates if mask and not mask.certain and not owners.of(mask)]
    photographs = {mask.place for mask in unclaimed}
    if unclaimed:
        sources += [Source(mask.place, {"image": mask.path}) for mask in unclaimed]
        owners = _Owners(sources)

    masks_of: dict[PurePath, list[_Mask]] = defaultdict(list)
    for mask in candidates:
        if mask and mask.place not in photographs:
            found = owners.of(mask)
            if len(found) == 1:
                masks_of[found[0].place].append(mask)
            else:
                reason = "that fit several photographs" if found else "without a photograph"
                remarks.leave_out(f"masks {reason}", mask.place)
    for source in sources:
        its_masks = masks_of[source.place]
        if len(its_masks) == 1:
            source.files["mask"] = its_masks[0].path
        else:
            for mask in its_masks:
                remarks.leave_out("masks of a photograph that has several", mask.place)
    return sorted(sources, key=lambda source: source.place.parts)


class _Owners:
    """Finds the photographs that a mask may belong to."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._beside: dict[tuple[PurePath, str], list[Source]] = defaultdict(list)
        self._mirrored: dict[tuple[tuple[str, ...], str], list[Source]] = defaultdict(list)
        self._below: dict[tuple[tuple[str, ...], str], list[Source]] = defaultdict(list)
        for source in sources:
            stem = _stem(source.place)
            folders = _folders(source.place, stem)
            self._beside[source.place.parent, stem].append(source)
            self._beside[source.place.parent, ""].append(source)
            self._mirrored[folders, stem].append(source)
            ends = range(len(folders) + 1)
            for part in {folders[:at] for at in ends} | {folders[at:] for at in ends}:
                self._below[part, stem].append(source)

    def of(self, mask: _Mask) -> list[Source]:
        key = (_folders(mask.place, mask.stem), mask.stem)
        found = (
            self._beside.get((mask.place.parent, mask.stem))
            or self._mirrored.get(key)
            or self._below.get(key, [])
        )
        shared = [len({*mask.place.parts[:-1]} & {*source.place.parts[:-1]}) for source in found]
        most = max(shared, default=0)
        return [source for source, count in zip(found, shared, strict=True) if count == most]


def _as_mask(place: PurePath, path: Path, known: bool) -> _Mask | None:
    stem, folders = _stem(place), place.parts[:-1]
    known = known or any(_MASK_FOLDER.fullmatch(squeeze(folder)) for folder in folders[-1:])
    if named := _MASK_NAME.fullmatch(stem):
        return _Mask(place, path, without_suffix(named[1] or named[2] or ""), True)
    # `mole_lesion.jpg` beside `mole.jpg` is more likely a close-up.
    is_jpeg = place.suffix.lower() in JPEG_SUFFIXES
    if (named := _LESION_NAME.fullmatch(stem)) and (known or not is_jpeg):
        return _Mask(place, path, named[1], known or match_key(place.parent.name) == stem)
    if known or any(map(_is_mask_folder, folders)):
        return _Mask(place, path, without_suffix(stem), known)
    return None


def _stem(place: PurePath) -> str:
    return match_key(without_suffix(place.name))


@lru_cache(maxsize=4096)
def _is_mask_folder(name: str) -> bool:
    return any(map(_PERHAPS_MASK_FOLDER.fullmatch, words(name)))


def _folders(place: PurePath, stem: str) -> tuple[str, ...]:
    """Return the folders that a mask and its photograph have in common."""
    return tuple(
        name
        for name in map(match_key, telling_folders(place))
        if not _is_mask_folder(name) and not name.startswith(f"{stem}_")
    )
