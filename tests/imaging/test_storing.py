import numpy as np
import pytest
from PIL import ImageOps, PngImagePlugin

from cornerpoint.imaging import jpeg
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.storing import frame_mask_png, storable_mask, storable_picture, thumbnail
from tests.imaging.files import PATIENT, dicom, exif, in_wide_gamut, mean_difference, opened, saved

NAME = PATIENT.encode()


def tagged_jpeg(picture, orientation=1, **options):
    data = saved(picture, "JPEG", exif=exif(orientation), xmp=NAME, comment=NAME, **options)
    extras = jpeg.segment(0xED, NAME) + jpeg.segment(
        jpeg.JFIF, b"JFXX\0\x10\xff\xd8" + NAME + jpeg.END
    )
    last_scan = data.rindex(b"\xff\xda")
    return data[:last_scan] + extras + data[last_scan:] + NAME


def tagged_png(picture):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", PATIENT)
    return saved(picture, pnginfo=text, exif=exif(8), compress_level=1)


def wide_gamut(picture, kind):
    wide, profile = in_wide_gamut(picture)
    return saved(wide, kind, icc_profile=profile, exif=exif(1))


FILES = {
    "jpeg": (tagged_jpeg, "jpeg"),
    "progressive": (lambda picture: tagged_jpeg(picture, progressive=True), "jpeg"),
    "restart markers": (lambda picture: tagged_jpeg(picture, restart_marker_rows=1), "jpeg"),
    "cmyk": (lambda picture: tagged_jpeg(picture.convert("CMYK")), "jpeg"),
    "rgb jpeg": (lambda picture: tagged_jpeg(picture, keep_rgb=True), "jpeg"),
    "broken profile": (lambda picture: tagged_jpeg(picture, icc_profile=NAME), "jpeg"),
    "wide jpeg": (lambda picture: wide_gamut(picture, "JPEG"), "jpeg"),
    "wide tiff": (lambda picture: wide_gamut(picture, "TIFF"), "png"),
    "turned": (lambda picture: tagged_jpeg(picture.resize((1001, 750)), 6), "png"),
    "turned, large": (lambda picture: tagged_jpeg(picture.resize((1603, 1201)), 6), "jpeg"),
    "png": (tagged_png, "png"),
    "multi-picture": (
        lambda picture: saved(picture, "MPO", save_all=True, append_images=[picture], exif=exif(1)),
        "jpeg",
    ),
    "dicom": (lambda picture: dicom(np.array(picture)), "png"),
    "dicom jpeg": (
        lambda picture: dicom(np.array(picture), "YBR_FULL", tagged_jpeg(picture)),
        "jpeg",
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_what_is_stored_has_no_tags_and_gives_the_very_same_lesion(photograph, kind):
    make, expected_format = FILES[kind]
    original = make(photograph)
    lesion = read_lesion(original, None)
    stored, media_type = storable_picture(original)
    shown = opened(stored)

    assert NAME in original
    assert NAME not in stored
    assert media_type == shown.get_format_mimetype() == f"image/{expected_format}"
    assert dict(shown.getexif()) == ({0x0112: 6} if kind == "turned, large" else {})
    assert ImageOps.exif_transpose(shown).size == lesion.frame_size
    assert storable_picture(stored)[0] == stored

    again = read_lesion(stored, storable_mask(lesion))
    assert np.array_equal(again.pixels, lesion.pixels)
    assert np.array_equal(again.mask, lesion.mask)


def test_the_frame_mask_has_the_size_of_the_photograph_and_can_be_sent_back(photograph, outline):
    image = saved(photograph.resize((2000, 1500)), "JPEG")
    lesion = read_lesion(image, saved(outline))
    data = frame_mask_png(storable_mask(lesion), lesion.frame_size)
    assert (opened(data).size, opened(data).mode) == ((2000, 1500), "L")
    assert np.unique(opened(data)).tolist() == [0, 255]
    assert np.array_equal(read_lesion(image, data).mask, lesion.mask)


def test_the_stored_mask_is_a_png_of_one_bit(photograph, outline):
    lesion = read_lesion(saved(photograph.resize((509, 382))), saved(outline))
    stored = opened(storable_mask(lesion))
    assert (stored.format, stored.mode) == ("PNG", "1")
    assert np.array_equal(stored, lesion.mask)


def test_the_thumbnail_shows_the_frame(photograph, outline):
    small = opened(thumbnail(read_lesion(saved(photograph, "BMP"), saved(outline))))
    assert small.format == "JPEG"
    assert mean_difference(small, photograph.reduce(2)) < 2
