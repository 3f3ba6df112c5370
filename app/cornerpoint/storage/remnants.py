"""Zeroing the unused middle of SQLite's b-tree pages.

When SQLite moves rows between pages it leaves copies there. `secure_delete` does not reach them,
and VACUUM would rewrite every picture. The layout is that of sqlite.org/fileformat.html, 1.6.

This writes into the only copy of the data, so every page is checked before the first write. Only
bytes that SQLite never reads are changed, so a kill at any moment leaves the database intact.
"""

import os
import struct
from collections.abc import Iterable
from typing import BinaryIO

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}  # By kind: interior pages and leaves.


class DamagedPageError(Exception):
    def __init__(self, number: int, fault: str) -> None:
        super().__init__(f"page {number} {fault}")


def zero_remnants(file: BinaryIO, page_size: int, roots: Iterable[int]) -> None:
    """Clean the trees at `roots`. The caller holds the write lock, and the log is empty."""
    for start, length in _remnants(file, page_size, roots):
        file.seek(start)
        file.write(bytes(length))
    os.fsync(file.fileno())


def _remnants(file: BinaryIO, page_size: int, roots: Iterable[int]) -> list[tuple[int, int]]:
    """Return the start and length of each unused range that is not all zeros."""
    count = file.seek(0, os.SEEK_END) // page_size
    pending, seen, found = list(roots), set(), []
    while pending:
        number = pending.pop()
        if not 1 < number <= count:  # Page 1 holds the file's header and the schema.
            raise DamagedPageError(number, f"is not among the pages 2 to {count}")
        if number in seen:
            raise DamagedPageError(number, "is reached twice")
        seen.add(number)
        place = file.seek((number - 1) * page_size)
        page = file.read(page_size)
        start, end, children = _layout(number, page)
        pending += children
        if page[start:end] != bytes(end - start):
            found.append((place + start, end - start))
    return found


def _layout(number: int, page: bytes) -> tuple[int, int, list[int]]:
    """Return where a page's unused range starts and ends, and the numbers of its children."""
    kind, free_block, count, end = struct.unpack_from(">BHHH", page)
    if kind not in _HEADER_SIZES:
        raise DamagedPageError(number, "is not a b-tree page")
    header = _HEADER_SIZES[kind]
    start, end = header + 2 * count, end or 65_536
    if not start <= end <= len(page):
        raise DamagedPageError(number, "has a header that does not fit it")
    cells = struct.unpack_from(f">{count}H", page, header)
    used = (*cells, free_block) if free_block else cells
    if used and not (end <= min(used) and max(used) <= len(page) - 4):
        raise DamagedPageError(number, "has a cell or a free block outside its content area")
    # An interior page's header ends with a child's number, and each cell begins with one.
    pointers = (8, *cells) if header == 12 else ()
    return start, end, [int.from_bytes(page[at : at + 4]) for at in pointers]
