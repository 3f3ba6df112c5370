"""Files of nested boxes: AVIF, HEIC and JPEG 2000."""

from collections.abc import Iterator

_MOST_BOXES = 1_000


def first_box(data: bytes, *path: bytes) -> memoryview:
    """Return the content of the first box at `path`, which is empty where there is none."""
    content = memoryview(data)
    for wanted in path:
        content = next((box for kind, box in _boxes(content) if kind == wanted), content[:0])
    return content


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    for _ in range(_MOST_BOXES):
        size, kind = int.from_bytes(data[:4]) or len(data), bytes(data[4:8])
        start = 12 if kind == b"meta" else 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), start + 8
        if size < start:
            return
        yield kind, data[start:size]
        data = data[size:]
