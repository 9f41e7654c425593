"""Illumina's IDAT files: what the scanner read in one colour, by bead address."""

import struct
from dataclasses import dataclass

import numpy as np

from ...model import InputError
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
    content = file.read(MOST_BYTES)
    if not content.startswith(b"IDAT"):
        raise InputError(f"{file.name} is not an IDAT file inside. Copy or download it again.")
    try:
        return _scan(file.name, content)
    except _Damage as damage:
        raise InputError(
            f"{file.name} is damaged or cut short: {damage}. Copy or download it again."
        ) from None


class _Damage(Exception):
    """What is wrong with the bytes."""


def _scan(name: str, content: bytes) -> Scan:
    version, fields = struct.unpack("<qi", _piece(content, 4, 12, "its header"))
    if version != 3:
        raise InputError(
            f"{name} is an IDAT file of version {version}. Methylation arrays write version 3, "
            "and expression arrays version 1, which is encrypted."
        )
    listed = _piece(content, _FIRST_FIELD, fields * _FIELD.size, f"a list of {fields:,} fields")
    offsets = dict(_FIELD.iter_unpack(listed))
    if not {_COUNT, _ADDRESSES, _MEANS} <= offsets.keys():
        raise _Damage("it lists no addresses or no signals")
    [count] = struct.unpack("<i", _piece(content, offsets[_COUNT], 4, "the number of addresses"))
    if count == 0:
        raise _Damage("it holds no addresses")
    columns = {
        code: _piece(content, offsets[code], count * size, f"{count:,} addresses")
        for code, size in _BYTES_PER_ADDRESS.items()
        if code in offsets
    }
    if not all(0 <= offset <= len(content) for offset in offsets.values()):
        raise _Damage("a field starts beyond its end")
    spans = [(offsets[code], offsets[code] + len(column)) for code, column in columns.items()]
    if any(start < offset < end for start, end in spans for offset in offsets.values()):
        raise _Damage(f"its fields have no room for {count:,} addresses")
    return Scan(
        name=name,
        # Copies, so that a scan that waits for its other colour does not hold the whole file.
        addresses=np.frombuffer(columns[_ADDRESSES], "<i4").copy(),
        means=np.frombuffer(columns[_MEANS], "<u2").copy(),
        barcode=_text(content, offsets.get(_BARCODE)),
        position=_text(content, offsets.get(_POSITION)),
    )


def _piece(content: bytes, start: int, length: int, what: str) -> memoryview:
    if start < 0 or length < 0 or start + length > len(content):
        raise _Damage(f"its {len(content):,} bytes cannot hold {what}")
    return memoryview(content)[start : start + length]


def _text(content: bytes, start: int | None) -> str:
    """A short string. Its length takes one byte, or two when the top bit of the first is set."""
    if start is None:
        return ""
    what = "the chip's barcode and position"
    length = _piece(content, start, 1, what)[0]
    if length >= 128:
        start += 1
        length += 128 * (_piece(content, start, 1, what)[0] - 1)
    return bytes(_piece(content, start + 1, length, what)).decode("latin-1")
