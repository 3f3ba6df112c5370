"""Labels as packed UTF-8: a million of them as Python objects would outweigh their codes.

A case is four fields, each ended by a zero byte. One that may be None begins with = when it is not.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, Self, overload

import numpy as np

from cornerpoint.arrays import ByteArray, IntArray
from cornerpoint.errors import InvalidError
from cornerpoint.index.records import LabelFields, Labels
from cornerpoint.index.table import (
    DIAGNOSIS,
    FIELDS,
    ID,
    LESION,
    TEXT,
    TEXT_SIZE,
    fingerprints,
    read_text,
)


class Packed(NamedTuple):
    table: IntArray
    text: ByteArray
    """What the table's addresses point into."""


def pack_labels(labels: Sequence[LabelFields]) -> Packed:
    """Return the table of cases that have no vectors yet."""
    joined = "".join(
        [
            f"{name}\0{'' if diagnosis is None else '=' + diagnosis}\0"
            f"{'' if lesion is None else '=' + lesion}\0{metadata}\0"
            for name, diagnosis, lesion, metadata in labels
        ]
    )
    text = np.frombuffer(joined.encode(), np.uint8)
    ends = np.flatnonzero(text == 0) + 1
    if len(ends) != 4 * len(labels):
        raise InvalidError("A label holds a NUL character.")
    table = np.zeros((FIELDS, len(labels)), np.int64)
    table[TEXT_SIZE] = ends[3::4]
    table[TEXT_SIZE, 1:] -= ends[3:-1:4]
    for position, field in enumerate((ID, DIAGNOSIS, LESION)):
        table[field] = fingerprints(list(map(itemgetter(position), labels)))
    point_at(table, text)
    return Packed(table, text)


def pack_ids(ids: Sequence[str]) -> Packed:
    """Return a table that serves to look `ids` up."""
    return pack_labels([(name, None, None, "") for name in ids])


def point_at(table: IntArray, text: ByteArray) -> None:
    """Record that the table's labels lie in `text`, one after the other."""
    table[TEXT] = text.ctypes.data + table[TEXT_SIZE].cumsum() - table[TEXT_SIZE]


class LabelList(Sequence[Labels]):
    """A copy of some cases' labels. Each becomes an object only when it is asked for."""

    def __init__(self, text: ByteArray, count: int) -> None:
        self._text, self._count = text, count

    @classmethod
    def of(cls, table: IntArray) -> Self:
        return cls(read_text(table), table.shape[1])

    @cached_property
    def _fields(self) -> list[str]:
        return self._text.tobytes().decode().split("\0")[:-1]

    @property
    def ids(self) -> list[str]:
        return self._fields[0::4]

    @property
    def metadata(self) -> list[str]:
        return self._fields[3::4]

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, position: int) -> Labels: ...
    @overload
    def __getitem__(self, position: slice) -> list[Labels]: ...
    def __getitem__(self, position: int | slice) -> Labels | list[Labels]:
        if isinstance(position, slice):
            return [self[at] for at in range(self._count)[position]]
        start = 4 * range(self._count)[position]
        return _unpacked(*self._fields[start : start + 4])

    def __iter__(self) -> Iterator[Labels]:
        return map(_unpacked, *(self._fields[field::4] for field in range(4)))


def _unpacked(name: str, diagnosis: str, lesion: str, metadata: str) -> Labels:
    return Labels(
        name, diagnosis[1:] if diagnosis else None, lesion[1:] if lesion else None, metadata
    )
