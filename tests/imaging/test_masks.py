import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.errors import InvalidError, NoLesionError, NotAnImageError
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.masks import cleaned
from tests.imaging.files import exif, saved


@pytest.fixture(scope="module")
def image(photograph):
    return saved(photograph, "BMP")


def colored(mask, ground, lesion):
    return np.uint8([ground, lesion])[mask.astype(int)]


def indexed(mask, palette, **options):
    picture = Image.fromarray(mask.astype(np.uint8))
    picture.putpalette(palette)
    return saved(picture, **options)


def framed_in_transparency(mask):
    values = colored(mask, (0, 0, 0, 255), (255, 255, 255, 255))
    values[:5, :, 3] = 0
    return saved(values)


ENCODINGS = {
    "0/1": lambda mask: saved(colored(mask, 0, 1)),
    "0/255": lambda mask: saved(colored(mask, 0, 255)),
    "two labels": lambda mask: saved(np.uint8(mask * (1 + np.arange(mask.shape[1]) // 256))),
    "1-bit": saved,
    "1-bit bmp": lambda mask: saved(mask, "BMP"),
    "16-bit": lambda mask: saved(mask * np.uint16(65535)),
    "16-bit 0/1": lambda mask: saved(mask.astype(np.uint16)),
    "float": lambda mask: saved(mask.astype(np.float32), "TIFF"),
    "palette": lambda mask: indexed(mask, [0, 0, 0, 128, 0, 0]),
    "palette, white first": lambda mask: indexed(~mask, [255, 255, 255, 0, 0, 0]),
    "palette without colors": lambda mask: indexed(mask, [0] * 6),
    "palette with transparency": lambda mask: indexed(mask, [255] * 3 + [0] * 3, transparency=0),
    "rgb": lambda mask: saved(colored(mask, (0, 0, 0), (255, 255, 255))),
    "rgb 0/1": lambda mask: saved(colored(mask, (0, 0, 0), (1, 1, 1))),
    "blue on black": lambda mask: saved(colored(mask, (0, 0, 0), (0, 0, 255))),
    "red on white": lambda mask: saved(colored(mask, (255, 255, 255), (255, 0, 0))),
    "black on white": lambda mask: saved(~mask),
    "opaque rgba": lambda mask: saved(colored(mask, (0, 0, 0, 255), (255, 255, 255, 255))),
    "alpha of black": lambda mask: saved(colored(mask, (0, 0, 0, 0), (0, 0, 0, 255))),
    "alpha of white": lambda mask: saved(colored(mask, (255, 0), (255, 255))),
    "translucent overlay": lambda mask: saved(colored(mask, (0, 0, 0, 0), (0, 255, 0, 90))),
    "transparent margin": framed_in_transparency,
    "jpeg": lambda mask: saved(colored(mask, 0, 255), "JPEG", quality=75),
    "doubled": lambda mask: saved(mask.repeat(2, 0).repeat(2, 1)),
    "turned, with exif": lambda mask: saved(np.rot90(mask), exif=exif(6)),
}


@pytest.mark.parametrize("kind", ENCODINGS)
def test_every_encoding_gives_the_same_mask(image, outline, kind):
    lesion = read_lesion(image, ENCODINGS[kind](outline))
    assert lesion.mask_source == "given"
    assert np.array_equal(lesion.mask, outline)
    assert bool(lesion.warnings) == (kind == "black on white")


def test_a_cut_out_is_read_by_its_alpha(image, photograph, outline):
    cut_out = saved(np.dstack([photograph, outline * np.uint8(255)]))
    assert np.array_equal(read_lesion(image, cut_out).mask, outline)


@pytest.mark.parametrize("size", [(128, 96), (333, 250), (2001, 1500)])
def test_another_resolution_is_aligned(image, outline, size):
    mask = read_lesion(image, saved(Image.fromarray(outline).resize(size))).mask
    assert (mask != outline).sum() < 0.03 * outline.sum()


def test_the_mask_belongs_to_the_upright_picture(photograph, outline):
    sideways = saved(np.rot90(photograph), "JPEG", exif=exif(6))
    assert np.array_equal(read_lesion(sideways, saved(outline)).mask, outline)
    with pytest.raises(InvalidError, match=r"384x512.*512x384"):
        read_lesion(sideways, saved(np.rot90(outline)))


def test_specks_and_holes_add_no_cornerlines(image, outline):
    dirty = outline.copy()
    dirty[5:25, 5:25], dirty[370, ::7], dirty[170:215, 230:275] = True, True, False
    lesion = read_lesion(image, saved(dirty))
    assert np.array_equal(lesion.mask, outline)
    assert "specks" in lesion.warnings[0]
    diagram = PRESETS["published"].measure(lesion.pixels, lesion.mask).diagrams["red"]
    assert np.isinf(diagram).sum() == 1


def test_large_parts_are_all_kept(image):
    parts = np.zeros((384, 512), bool)
    parts[:100, :100] = parts[300:350, 300:350] = True
    lesion = read_lesion(image, saved(parts))
    assert np.array_equal(lesion.mask, parts)
    assert "2 separate parts" in lesion.warnings[0]


@pytest.mark.parametrize("white", [1, 255])
def test_a_mask_may_fill_the_frame(image, white):
    full = np.full((384, 512), white, np.uint8)
    assert read_lesion(image, saved(full)).mask.all()
    full[10:60, 10:60] = 0  # A hole on light skin is not a lesion drawn in black.
    assert read_lesion(image, saved(full)).mask.all()


@pytest.mark.parametrize("side", [0, 1, 5])
def test_an_empty_or_tiny_mask_is_no_lesion(image, side):
    mask = np.zeros((384, 512), bool)
    mask[100 : 100 + side, 100 : 100 + side] = True
    with pytest.raises(NoLesionError, match="No lesion was found"):
        read_lesion(image, saved(mask))


def test_a_mask_that_is_none_is_refused(image):
    with pytest.raises(NotAnImageError, match="mask is a PDF"):
        read_lesion(image, b"%PDF-1.4")
    with pytest.raises(InvalidError, match="looks like a photograph"):
        read_lesion(image, image)


@given(st.integers(0, 2**32))
def test_cleaning_keeps_whole_filled_parts_and_is_final(seed):
    marked = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(60, 80)), 2) > 0
    mask, count = cleaned(marked)
    labels, _ = ndimage.label(ndimage.binary_fill_holes(marked), np.ones((3, 3)))
    kept = np.unique(labels[mask])
    assert np.array_equal(mask, np.isin(labels, kept))
    assert len(kept) == count
    assert 1 + np.bincount(labels.ravel())[1:].argmax() in kept
    assert np.array_equal(cleaned(mask)[0], mask)
