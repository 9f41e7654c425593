"""The members of zip and tar archives."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import IO

from ..model import InputError
from . import limits
from .files import File, open_file
from .formats.excel import is_workbook
from .upload import Upload

CLUTTER = re.compile(r"(?i)(^|/)(\.|__MACOSX|~\$|logs/)|(thumbs\.db|desktop\.ini)$")
"""What operating systems and download tools leave among files."""

_HELD_BYTES = 1 << 26
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


@dataclass(frozen=True)
class Entry:
    """A file that has been listed but not opened. A member's path goes on from that of its archive."""

    path: PurePath
    open: Callable[[], File]


def members(file: File, path: PurePath, archives: ExitStack) -> list[Entry] | None:
    """The files in an archive, or None if it is none. They can be opened while ``archives`` is."""
    if file.head[257:262] == b"ustar":
        openers = _Tar(file, archives).openers()
    elif file.is_zip and not is_workbook(file):
        archive = archives.enter_context(file.unzipped())
        listed = sorted(archive.infolist(), key=lambda member: member.filename)
        limits.within(file.name, len(listed), 5 * limits.MOST_SAMPLES, "entries")
        limits.within_expansion(file.name, sum(member.file_size for member in listed), file.size)
        openers = [(it.filename, partial(_zip_member, file, archive, it)) for it in listed if not it.is_dir()]
    else:
        return None
    return [
        Entry(PurePath(path, name.lstrip("/")), opener)
        for name, opener in openers
        if not CLUTTER.search(name.removeprefix("./"))
    ]


def _zip_member(file: File, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> File:
    """A small member is held, since opening the archive again would cost more than reading it."""

    @contextmanager
    def reopened() -> Iterator[IO[bytes]]:
        with file.unzipped() as again, again.open(member) as content:
            yield content

    if member.flag_bits & 1 or member.compress_type not in _ZIP_METHODS:
        raise InputError(f"{file.name} has a password or an unusual compression. Unpack it first.")
    name = PurePath(member.filename).name
    if member.file_size > _HELD_BYTES:
        return File(name, member.file_size, reopened)
    return open_file(Upload(name, archive.read(member)))


class _Tar:
    """A tar archive. A compressed one can only be read forwards, so going back starts it again."""

    def __init__(self, file: File, archives: ExitStack) -> None:
        self.file, self.streams = file, archives.enter_context(ExitStack())
        self.stream: IO[bytes] | None = None
        self.position = 0

    def openers(self) -> list[tuple[str, Callable[[], File]]]:
        found: list[tuple[str, Callable[[], File]]] = []
        with self.file.open() as stream:
            try:
                with tarfile.open(fileobj=stream, mode="r:" if stream.seekable() else "r|") as archive:
                    for number, member in enumerate(archive):
                        limits.within(self.file.name, number, 5 * limits.MOST_SAMPLES, "entries")
                        found += [(member.name, partial(self._member, member))] if member.isfile() else []
            except tarfile.TarError as error:
                raise OSError(error) from error
        return found

    def _member(self, member: tarfile.TarInfo) -> File:
        limits.within(member.name, member.size, limits.MOST_WHOLE_BYTES, "bytes", "Unpack it first.")
        if self.stream is None or self.position > member.offset_data:
            self.streams.close()
            self.stream, self.position = self.streams.enter_context(self.file.open()), 0
        for position in range(self.position, member.offset_data, _HELD_BYTES):
            self.stream.read(min(_HELD_BYTES, member.offset_data - position))
        self.position = member.offset_data + member.size
        return open_file(Upload(PurePath(member.name).name, self.stream.read(member.size)))
