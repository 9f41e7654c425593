"""Illumina's IDAT files: what the scanner read in one colour, by bead address."""

import io
import struct
from dataclasses import dataclass
from typing import IO

import numpy as np

from ...model import InputError
from .. import limits
from ..files import File

MOST_BYTES = 64_000_000
"""Unpacked. The largest methylation array, EPICv2, takes under 15 MB."""

_COUNT, _ADDRESSES, _MEANS, _BARCODE, _POSITION = 1000, 102, 104, 402, 404
_BYTES_PER_ADDRESS = {_ADDRESSES: 4, 103: 2, _MEANS: 2, 107: 1}
_FIELD = struct.Struct("<Hq")
_FIRST_FIELD = 16


@dataclass(frozen=True, kw_only=True, eq=False)
class Scan:
    """One colour of one array.

    Attributes:
        means: the mean signal of the beads at each of ``addresses``.
        barcode: the chip's, or blank where the file has none.
        position: where on the chip the array lies, such as R01C01.
    """

    name: str
    addresses: np.ndarray
    means: np.ndarray
    barcode: str
    position: str


def is_idat(file: File) -> bool:
    """Whether the content is IDAT, or the name promises that it is."""
    return file.name.lower().removesuffix(".gz").endswith(".idat") or file.head.startswith(b"IDAT\3\0")


def read_idat(file: File) -> Scan:
    """A file's signals. Every count and offset in it is checked against its length before use."""
    with file.open() as stream:
        content = _Content(file.name, stream if stream.seekable() else io.BytesIO(file.read(MOST_BYTES)))
        offsets = _field_offsets(content)
        [count] = struct.unpack("<i", content.piece(offsets[_COUNT], 4, "the number of addresses"))
        _require_room(content, offsets, count)
        what = f"{count:,} addresses"
        return Scan(
            name=file.name,
            addresses=np.frombuffer(content.piece(offsets[_ADDRESSES], 4 * count, what), "<i4"),
            means=np.frombuffer(content.piece(offsets[_MEANS], 2 * count, what), "<u2"),
            barcode=content.text(offsets.get(_BARCODE)),
            position=content.text(offsets.get(_POSITION)),
        )


class _Content:
    """A file's bytes, of which only pieces that exist can be read."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name, self.stream, self.size = name, stream, stream.seek(0, io.SEEK_END)
        limits.within(name, self.size, MOST_BYTES, "bytes", "No methylation array gives so large a file.")

    def damaged(self, fault: str) -> InputError:
        return InputError(f"{self.name} is damaged or cut short: {fault}. Copy or download it again.")

    def require(self, start: int, length: int, what: str) -> None:
        if start < 0 or length < 0 or start + length > self.size:
            raise self.damaged(f"its {self.size:,} bytes cannot hold {what}")

    def piece(self, start: int, length: int, what: str) -> bytes:
        self.require(start, length, what)
        self.stream.seek(start)
        return self.stream.read(length)

    def text(self, start: int | None) -> str:
        """A short string. Its length takes one byte, or two when the top bit of the first is set."""
        if start is None:
            return ""
        what = "the chip's barcode and position"
        [length] = self.piece(start, 1, what)
        if length >= 128:
            start += 1
            length += 128 * (self.piece(start, 1, what)[0] - 1)
        return self.piece(start + 1, length, what).decode("latin-1")


def _field_offsets(content: _Content) -> dict[int, int]:
    magic, version, fields = struct.unpack("<4sqi", content.piece(0, _FIRST_FIELD, "a header"))
    if magic != b"IDAT":
        raise InputError(f"{content.name} is not an IDAT file inside. Copy or download it again.")
    if version != 3:
        raise InputError(
            f"{content.name} is an IDAT file of version {version}. Methylation arrays write version 3, "
            "and expression arrays version 1, which is encrypted."
        )
    listed = content.piece(_FIRST_FIELD, fields * _FIELD.size, f"a list of {fields:,} fields")
    offsets = dict(_FIELD.iter_unpack(listed))
    if not {_COUNT, _ADDRESSES, _MEANS} <= offsets.keys():
        raise content.damaged("it lists no addresses or no signals")
    return offsets


def _require_room(content: _Content, offsets: dict[int, int], count: int) -> None:
    """Each field must start inside the file, and one that runs by address must end before the next."""
    if count == 0:
        raise content.damaged("it holds no addresses")
    for code in _BYTES_PER_ADDRESS.keys() & offsets.keys():
        start, length = offsets[code], count * _BYTES_PER_ADDRESS[code]
        content.require(start, length, f"{count:,} addresses")
        if any(start < offset < start + length for offset in offsets.values()):
            raise content.damaged(f"its fields have no room for {count:,} addresses")
    for offset in offsets.values():
        content.require(offset, 0, "all the fields that it lists")
