"""A path, an upload or a member of an archive, as one kind of thing: a named stream of unpacked bytes."""

import bz2
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from isal import igzip, isal_zlib

from ..model import ChoiceError, InputError
from ..sheet.names import BARCODE, file_stem
from . import limits
from .upload import Source, Upload

HEAD_BYTES = 1 << 16

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,  # type: ignore[assignment]  # its stubs call it an instance
    lzma.LZMAError,
    zipfile.BadZipFile,
    UnicodeError,
)


@dataclass(frozen=True, eq=False)
class File:
    """A file that can be read any number of times.

    Attributes:
        size: bytes as stored, so before unpacking.
        stored: opens those bytes.
        source: what the user gave, unless this came out of an archive.
        label: what to call its sample, where the file's name is a tool's own or that of other files too.
        encodings: those in which its text has been read so far.
    """

    name: str
    size: int
    stored: Callable[[], Any]
    source: Source | None = None
    label: str = ""
    encodings: set[str] = field(default_factory=set)

    @property
    def sample(self) -> str:
        """What the sample of a file with only one is called, unless its content says."""
        barcode = re.search(rf"{BARCODE.pattern}(-\w+)*", self.name)
        return self.label or (barcode[0] if barcode else file_stem(self.name))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, unpacked. It is seekable unless it was compressed."""
        with self._damage_named(), self.stored() as raw:
            start = raw.read(8)
            raw.seek(0)
            unpack = next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), None)
            yield raw if unpack is None else io.BufferedReader(_Unpacked(self.name, unpack(raw), raw))

    @cached_property
    def head(self) -> bytes:
        """The start of the content."""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @property
    def is_zip(self) -> bool:
        """Whether the content is a zip archive, as a workbook or a stored panel also is."""
        return self.head.startswith(b"PK\x03\x04")

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the bytes as stored."""
        if isinstance(self.source, Upload):
            return self.source.digest
        with self._damage_named(), self.stored() as raw:
            return hashlib.file_digest(raw, "sha256").hexdigest()

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The content for a format that jumps about in it."""
        with self.open() as stream:
            yield stream if stream.seekable() else io.BytesIO(self.read())

    @contextmanager
    def unzipped(self) -> Iterator[zipfile.ZipFile]:
        """The content as a zip archive."""
        with self.seekable() as stream, zipfile.ZipFile(stream) as archive:
            yield archive

    def read(self, most_bytes: int = limits.MOST_WHOLE_BYTES) -> bytes:
        """The whole content."""
        limits.within(self.name, self.size, most_bytes, "bytes")
        content = io.BytesIO()
        with self.open() as stream:
            while piece := stream.read(1 << 22):
                content.write(piece)
                limits.within(self.name, content.tell(), most_bytes, "bytes")
        return content.getvalue()

    def text(self, most_bytes: int = limits.MOST_SHEET_BYTES) -> str:
        """The whole content of a small text file, with plain line ends."""
        return re.sub("\r\n?", "\n", self.decode(self.read(most_bytes)))

    def decode(self, content: bytes) -> str:
        """Whole lines of the file as text. This is the one place where bytes become text."""
        from charset_normalizer import from_bytes

        # Sampling one byte turns off its judgement of language, which tables of numbers mislead.
        match = from_bytes(content, steps=1, chunk_size=1, threshold=1, cp_isolation=_ENCODINGS).best()
        if match is None or "\0" in str(match):
            raise InputError(
                f"{self.name} is not a table that Cellparts can read. "
                "Give text (CSV or TSV in UTF-8), Excel, Parquet, h5ad, RDS or RData."
            )
        self.encodings.add(match.encoding)
        return str(match)

    def share_read(self, stream: IO[bytes]) -> float:
        """How far through the file a stream from ``open`` is, from 0 to 1."""
        inner = getattr(stream, "raw", None)
        stored = inner.packed if isinstance(inner, _Unpacked) else stream
        return min(1.0, stored.tell() / max(self.size, 1))

    @contextmanager
    def _damage_named(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise InputError(f"You have no permission to read {self.name}.") from error
        except _DAMAGE as error:
            raise InputError(
                f"{self.name} is damaged or cut short ({error}). Copy, download or save it again."
            ) from error


def open_file(source: Source | File) -> File:
    """One file, checked to exist and to hold something."""
    if isinstance(source, File):
        return source
    if isinstance(source, Upload):
        file = File(source.name, len(source.data), partial(io.BytesIO, source.data), source)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it accepts any text as a name
            found = "is a folder or a pipe, not a file" if os.path.exists(path) else "does not exist"  # noqa: PTH110
            raise InputError(f"{str(source)[:300] or 'An empty path'} {found}. Check the path.")
        file = File(path.name, path.stat().st_size, partial(path.open, "rb"), source)
    else:
        raise InputError(f"Expected a path or a DataFrame with labels, but got a {type(source).__name__}.")
    if not file.size:
        raise InputError(f"{file.name} is empty. Copy, download or save it again.")
    return file


@contextmanager
def named(name: str) -> Iterator[None]:
    """Put the file's name before any complaint that lacks it."""
    try:
        yield
    except InputError as error:
        if name in str(error) or isinstance(error, ChoiceError):
            raise
        raise type(error)(f"Cannot read {name}. {error}") from error


class _Unpacked(io.RawIOBase):
    """An unpacking stream that stops as soon as it has grown out of all proportion."""

    def __init__(self, name: str, unpacked: IO[bytes], packed: IO[bytes]) -> None:
        self.name, self.unpacked, self.packed, self.total = name, unpacked, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self.unpacked.read(min(len(buffer), 1 << 22))
        buffer[: len(piece)] = piece
        self.total += len(piece)
        limits.within_expansion(self.name, self.total, self.packed.tell())
        return len(piece)
