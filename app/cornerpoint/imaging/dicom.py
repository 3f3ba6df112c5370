"""Takes the picture out of a DICOM file, and leaves every tag behind."""

import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from cornerpoint.arrays import ByteArray
from cornerpoint.errors import NotAnImageError
from cornerpoint.imaging import jpeg
from cornerpoint.imaging.opening import check_size, open_picture, refusing_damage

if TYPE_CHECKING:
    from pydicom import Dataset

_DEFLATED = b"1.2.840.10008.1.2.1.99"
_RGB_HEADER = jpeg.segment(jpeg.ADOBE, b"Adobe\0\x64\0\0\0\0\0")


def unwrapped(data: bytes) -> bytes:
    """Return a DICOM file's first frame as an ordinary picture file, and others as they are."""
    if data[128:132] != b"DICM":
        return data
    if _DEFLATED in data:  # pydicom would inflate all of it, however large, before any check.
        raise NotAnImageError("The image is a deflated DICOM file. Export it raw or as JPEG.")
    import pydicom

    with refusing_damage("DICOM image"):
        dataset = pydicom.dcmread(io.BytesIO(data))
        if "PixelData" not in dataset:
            raise NotAnImageError("The DICOM file holds no image, or is truncated.")
        check_size(dataset.Columns, dataset.Rows, "DICOM image")
        profile = dataset.get("ICCProfile") or b""
        frame = _coded_frame(dataset)
        if jpeg.is_common(frame):
            return jpeg.START + jpeg.profile_segments(profile) + frame[2:]
        plain = io.BytesIO()
        Image.fromarray(_pixels(dataset, frame)).save(plain, "TIFF", icc_profile=profile)
        return plain.getvalue()


def _coded_frame(dataset: "Dataset") -> bytes:
    """Return the first frame where it is a JPEG or JPEG 2000 stream, and else nothing."""
    from pydicom import encaps, uid

    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        return b""
    if syntax not in (*uid.JPEGTransferSyntaxes, *uid.JPEG2000TransferSyntaxes):
        raise NotAnImageError(
            f"The DICOM image is coded as {syntax.name}. Export it raw or as JPEG."
        )
    count = int(dataset.get("NumberOfFrames") or 1)
    frame = encaps.get_frame(dataset.PixelData, 0, number_of_frames=count)
    open_picture(frame, "DICOM image")  # The stream may claim another size than the tags.
    untransformed = dataset.PhotometricInterpretation == "RGB"
    if untransformed and jpeg.is_common(frame) and not jpeg.names_its_colors(frame):
        return jpeg.START + _RGB_HEADER + frame[2:]
    return frame


def _pixels(dataset: "Dataset", frame: bytes) -> ByteArray:
    from pydicom.pixels.processing import apply_color_lut, convert_color_space
    from pydicom.pixels.utils import pixel_array

    colors, bits = dataset.PhotometricInterpretation, dataset.BitsStored
    if frame.startswith(jpeg.START):  # Lossless JPEG: pydicom would not ask Pillow for it.
        values = np.asarray(open_picture(frame, "DICOM image"))
    else:
        values = pixel_array(dataset, index=0, raw=True)
    if colors.startswith("YBR_FULL"):
        values = np.array(values)
        for band in np.array_split(values, len(values) // 64 + 1):  # It computes in floats.
            band[:] = convert_color_space(band, "YBR_FULL", "RGB")
    elif colors == "PALETTE COLOR":
        values = apply_color_lut(values, dataset)[..., :3]
        bits = 8 * values.itemsize
    elif colors not in ("RGB", "YBR_ICT", "YBR_RCT", "MONOCHROME2") or values.dtype.kind != "u":
        raise NotAnImageError(f"The DICOM image holds {colors:.20} values, not a photograph's.")
    return np.asarray(values >> max(bits - 8, 0), np.uint8)
