"""What kind of file some bytes are, by their signature. `import` asks too, so nothing heavy is."""

import re

HEAD_BYTES = 132
"""As much of a file as its signature needs."""
RAW = "a camera's raw file"

HEIC = re.compile(rb".{4}ftyp(?!avi[fs])(?:.{4}){0,8}?he[iv][cxms]", re.DOTALL)
TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
JPEG_2000 = re.compile(rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ")
DICOM = re.compile(rb".{128}DICM", re.DOTALL)
_OTHER_PICTURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM.{4}\0{4}|GIF8[79]a|P[1-6]\s+[\d#]|RIFF.{4}WEBP|"
    rb".{4}ftyp(?:.{4}){0,8}?avi[fs]",
    re.DOTALL,
)
# DNG, NEF, ARW and others are TIFF files, which only their tags give away.
_NOT_READ = {
    rb"II\*\0.{4}CR\x02|.{4}ftypcrx |II.{4}HEAPCCDR|FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb": RAW,
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a ZIP archive or an office document",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"8BPS": "a Photoshop document",
    rb".{4}ftyp(?:qt  |isom|mp4[12])": "a video",
}


def is_readable(head: bytes) -> bool:
    """Whether a file that starts so is in a format that the service reads."""
    kinds = (HEIC, TIFF, JPEG_2000, DICOM, _OTHER_PICTURES)
    return any(kind.match(head) for kind in kinds) and not unread_kind(head)


def unread_kind(head: bytes) -> str | None:
    """Return the name of a well-known kind of file that is not read."""
    return next((name for mark, name in _NOT_READ.items() if re.match(mark, head, re.DOTALL)), None)
