"""A tar stream of plain files that ends with their checksum, in bounded memory both ways."""

import hashlib
import tarfile
from collections.abc import Iterable, Iterator

from cornerpoint import limits
from cornerpoint.errors import InvalidError, TooLargeError

Member = tuple[str, bytes]
CHECKSUM = "sha256.txt"
_BLOCK = tarfile.BLOCKSIZE
_PIECE_BYTES = limits.MEBIBYTE


def packed(members: Iterable[Member]) -> Iterator[bytes]:
    digest, piece = hashlib.sha256(), bytearray()
    for member in members:
        piece += _framed(*member)
        if len(piece) >= _PIECE_BYTES:
            digest.update(piece)
            yield bytes(piece)
            piece.clear()
    digest.update(piece)
    yield bytes(piece) + _framed(CHECKSUM, digest.hexdigest().encode()) + bytes(2 * _BLOCK)


def unpacked(pieces: Iterable[bytes]) -> Iterator[Member]:
    """Yield each member. Only when the iteration ends is the archive known to be whole."""
    stream, digest = _Stream(iter(pieces)), hashlib.sha256()
    while True:
        header = stream.read(_BLOCK)
        try:
            info = tarfile.TarInfo.frombuf(header, "ascii", "replace")
        except tarfile.HeaderError:
            raise _not_an_archive() from None
        if info.type != tarfile.REGTYPE or info.size < 0:
            raise _not_an_archive()
        if info.size > limits.ARCHIVE_MEMBER_BYTES:
            raise TooLargeError(
                f"the archive's {info.name} has {info.size:,} bytes; "
                f"the limit is {limits.ARCHIVE_MEMBER_BYTES:,}"
            )
        content, padding = stream.read(info.size), stream.read(-info.size % _BLOCK)
        if info.name == CHECKSUM:
            if content != digest.hexdigest().encode():
                raise InvalidError("the archive is damaged: its checksum does not match")
            return
        for part in (header, content, padding):
            digest.update(part)
        yield info.name, content


def _framed(name: str, content: bytes) -> bytes:
    info = tarfile.TarInfo(name)
    info.size, info.mode = len(content), 0o600
    return b"".join([info.tobuf(tarfile.USTAR_FORMAT), content, bytes(-len(content) % _BLOCK)])


def _not_an_archive() -> InvalidError:
    return InvalidError(
        "this is not an archive as `cornerpoint export` wrote it: "
        "it is another kind of file, or compressed, repacked or damaged"
    )


class _Stream:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._buffer = pieces, bytearray()

    def read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            piece = next(self._pieces, None)
            if piece is None:
                raise InvalidError("the archive is cut short, or is no archive")
            self._buffer += piece
        content = bytes(memoryview(self._buffer)[:size])
        del self._buffer[:size]
        return content
