"""Zeroing the unused middle of SQLite's b-tree pages.

When SQLite moves rows between pages it leaves copies there. `secure_delete` does not reach them,
and VACUUM would rewrite every picture. The layout is that of sqlite.org/fileformat.html, 1.6.
"""

import os
import struct
from collections.abc import Iterable
from typing import BinaryIO

_INTERIOR_KINDS = {2, 5}


def zero_remnants(file: BinaryIO, page_size: int, roots: Iterable[int]) -> None:
    """Walk the trees at `roots`. The caller holds the write lock, and the log is empty."""
    pending, zeros = list(roots), bytes(page_size)
    while pending:
        place = (pending.pop() - 1) * page_size
        file.seek(place)
        page = file.read(page_size)
        kind, _, cells, content_start = struct.unpack_from(">BHHH", page)
        header_size = 8
        if kind in _INTERIOR_KINDS:
            header_size = 12
            # The last child's number ends the header, and each cell begins with another's.
            for start in (8, *struct.unpack_from(f">{cells}H", page, header_size)):
                pending.append(int.from_bytes(page[start : start + 4]))
        unused = slice(header_size + 2 * cells, content_start)
        if page[unused] != zeros[unused]:
            file.seek(place + unused.start)
            file.write(zeros[unused])
    os.fsync(file.fileno())
