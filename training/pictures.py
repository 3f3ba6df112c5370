"""The training pictures: read as `cornerpoint import` reads them, and kept on disk as arrays."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, FloatArray
from cornerpoint.errors import CornerpointError, InvalidError
from cornerpoint.families import Family, is_unspecified, usual_family
from cornerpoint.imaging.decoding import decode_photograph, fitted, resized
from cornerpoint.imaging.masks import cleaned, read_mask, resized_mask
from cornerpoint.imaging.windows import squeezed
from cornerpoint.ingest.plan import PlannedCase

LONG_SIDE = 600
LEAST_PICTURES = 5
"""A rarer diagnosis is not learned."""
RARITY = 0.55
"""A picture is drawn as often as its diagnosis's count to the power of minus this."""


class Picture(NamedTuple):
    id: str
    diagnosis: str | None
    file: Path
    has_mask: bool
    """Without one, its mask is only a rough guess."""

    def load(self) -> ByteArray:
        """Return shape (h, w, 4): sRGB, and then 255 on the lesion."""
        layers: ByteArray = np.load(self.file)
        return layers


def read_pictures(cases: Sequence[PlannedCase], cache: Path) -> list[Picture]:
    """Decode the cases into `cache`, naming those that cannot be read."""
    cache.mkdir(parents=True, exist_ok=True)
    pictures = []
    for source, labels in cases:
        try:
            image, mask = source.files["image"].read_bytes(), source.read_mask()
            file = cache / f"{hashlib.sha256(image + (mask or b'')).hexdigest()[:32]}.npy"
            if not file.exists():
                _decode(image, mask, file)
        except CornerpointError as error:
            print(f"Left out {source.id}: {error}")
            continue
        pictures.append(Picture(source.id, labels.diagnosis, file, source.has_mask))
    return pictures


def _decode(image: bytes, mask_file: bytes | None, file: Path) -> None:
    pixels, frame_size = decode_photograph(image)
    mask = read_mask(mask_file, pixels, frame_size)[0] if mask_file else _rough_mask(pixels)
    size = fitted(frame_size, LONG_SIDE)
    layers = np.dstack([resized(pixels, size), resized_mask(mask, size) * np.uint8(255)])
    unfinished = file.with_suffix(f".{os.getpid()}.npy")
    np.save(unfinished, layers)
    unfinished.replace(file)


def _rough_mask(pixels: ByteArray) -> BoolArray:
    """Return the dark region nearest the middle, by Otsu's threshold and no model."""
    gray = cv2.medianBlur(squeezed(pixels, 128)[..., 1].copy(), 5)
    central = np.outer(*[np.hanning(128)] * 2)
    level, _ = cv2.threshold(gray[central > 0.1], 0, 255, cv2.THRESH_OTSU)
    dark = cv2.morphologyEx((gray <= level).view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7)))
    _, regions = cv2.connectedComponents(dark)
    region = regions == np.bincount(regions.ravel(), (central**2 * dark).ravel()).argmax()
    return cleaned(resized_mask(region, (pixels.shape[1], pixels.shape[0])))[0]


class Classes(NamedTuple):
    """What the networks learn to tell apart: families, and labels that have none."""

    names: list[str]
    allowed: BoolArray
    """Shape (pictures, classes). A picture labelled only "benign" may be any benign class."""

    @property
    def chances(self) -> FloatArray:
        """Return how often each picture is drawn, shape (pictures,)."""
        shares = self.allowed / np.maximum(self.allowed.sum(axis=1, keepdims=True), 1)
        counts = (self.allowed * shares.sum(axis=0)).sum(axis=1)
        chances: FloatArray = (counts > 0) * np.maximum(counts, 1) ** -RARITY
        return chances / chances.sum()


def classes_of(pictures: Sequence[Picture]) -> Classes:
    families = [_family(picture.diagnosis) for picture in pictures]
    common = [one for one, count in Counter(families).items() if one and count >= LEAST_PICTURES]
    specified = {one.nature for one in common if not is_unspecified(one)}
    learned = sorted(one for one in common if not (is_unspecified(one) and one.nature in specified))
    if len(learned) < 2:
        raise InvalidError(f"training needs two diagnoses with {LEAST_PICTURES} pictures each")

    def may_be(family: Family | None, other: Family) -> bool:
        if family and is_unspecified(family):
            return family.nature == other.nature
        return family == other

    allowed = np.array([[may_be(family, other) for other in learned] for family in families])
    return Classes([family.name for family in learned], allowed)


def _family(diagnosis: str | None) -> Family | None:
    if diagnosis is None:
        return None
    return usual_family(diagnosis) or Family(diagnosis, "indeterminate")
