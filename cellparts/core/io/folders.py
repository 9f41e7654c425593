"""The files inside folders and archives."""

import io
import os
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ..model import InputError
from . import limits
from .files import File, open_file
from .formats.excel import is_workbook
from .upload import Source, Upload

_HELD_BYTES = 1 << 26
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_CLUTTER = re.compile(r"(^|/)(\.|__MACOSX|~\$|logs/)|(thumbs\.db|desktop\.ini)$", re.IGNORECASE)
_PAPERWORK = re.compile(
    r"manifest|annotations?\.|readme|licen[cs]e|sample.?sheet|metadata|md5|filelist|^(samples|sheet|labels)\."
    r"|\.(pdf|png|jpe?g|docx?|html?|md|json|xml|log|ya?ml|py|r|sh|parcel)$",
    re.IGNORECASE,
)


def gather(
    sources: Iterable[Source], skipped: list[str], besides: object = None
) -> Iterator[tuple[File, float, float]]:
    """Every data file, with the stretch of the whole job that it takes, from 0 to 1.

    Paperwork found in a folder or archive goes into ``skipped``. ``besides`` is the sample sheet.
    """
    sheet = os.path.realpath(besides) if isinstance(besides, str | os.PathLike) else None
    listed = [found for source in sources for found in _listed(source, skipped, sheet)]
    limits.within("The number of files", len(listed), limits.MOST_SAMPLES, "files", "Give fewer at a time.")
    for number, source in enumerate(listed):
        for file, start, end in _members(open_file(source), skipped):
            yield file, (number + start) / len(listed), (number + end) / len(listed)


def only_file(source: Source | File) -> File:
    """A file, or the one file inside an archive."""
    outer, skipped = open_file(source), list[str]()
    members = _members(outer, skipped, paperwork=True)
    first, second = next(members, None), next(members, None)
    if first is None or second is not None:
        raise InputError(f"{outer.name} is an archive that does not hold exactly one table. Unpack it first.")
    return first[0]


def _listed(source: Source, skipped: list[str], sheet: str | None) -> list[Source]:
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return [source]
    folder = Path(source).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112 - unlike Path.is_dir, it accepts any text as a name
        return [source]
    found: list[Source] = []
    for parent, _, names in os.walk(folder):
        inner = Path(parent).relative_to(folder)
        paths = [Path(parent, name) for name in names if _is_data((inner / name).as_posix(), skipped)]
        found += [path for path in paths if sheet is None or os.path.realpath(path) != sheet]
        limits.within(
            f"The folder {folder}", len(found), limits.MOST_SAMPLES, "files", "Give fewer at a time."
        )
    if not found:
        raise InputError(f"The folder {folder} holds no data files. Check the path.")
    return sorted(found, key=str)


def _is_data(path: str, skipped: list[str], paperwork: bool = False) -> bool:
    name = PurePosixPath(path).name
    if _CLUTTER.search(path.removeprefix("./")):
        return False
    if not paperwork and _PAPERWORK.search(name):
        skipped.append(name)
        return False
    return True


def _members(file: File, skipped: list[str], paperwork: bool = False) -> Iterator[tuple[File, float, float]]:
    if file.head[257:262] == b"ustar":
        yield from _tar_members(file, skipped, paperwork)
    elif file.head.startswith(b"PK\x03\x04") and not is_workbook(file):
        yield from _zip_members(file, skipped, paperwork)
    else:
        yield file, 0, 1


def _zip_members(file: File, skipped: list[str], paperwork: bool) -> Iterator[tuple[File, float, float]]:
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        members = [member for member in members if _is_data(member.filename, skipped, paperwork)]
        limits.within(file.name, len(members), limits.MOST_SAMPLES, "files")
        limits.within_expansion(file.name, sum(member.file_size for member in members), file.size)
        for number, member in enumerate(sorted(members, key=lambda member: member.filename)):
            if member.flag_bits & 1 or member.compress_type not in _ZIP_METHODS:
                raise InputError(f"{file.name} has a password or an unusual compression. Unpack it first.")
            name = PurePosixPath(member.filename).name
            if member.file_size > _HELD_BYTES:
                inner = File(name, member.file_size, partial(_in_zip, file, member))
            else:
                inner = open_file(Upload(name, archive.read(member)))
            yield inner, number / len(members), (number + 1) / len(members)


def _tar_members(file: File, skipped: list[str], paperwork: bool) -> Iterator[tuple[File, float, float]]:
    with file.open() as stream:
        try:
            archive = tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16)  # noqa: SIM115
            for number, member in enumerate(archive):
                limits.within(file.name, number, 5 * limits.MOST_SAMPLES, "entries")
                if member.isfile() and _is_data(member.name, skipped, paperwork):
                    limits.within(
                        member.name, member.size, limits.MOST_WHOLE_BYTES, "bytes", "Unpack it first."
                    )
                    limits.within_expansion(file.name, member.size, file.size)
                    start, content = file.share_read(stream), archive.extractfile(member) or io.BytesIO()
                    inner = open_file(Upload(PurePosixPath(member.name).name, content.read()))
                    yield inner, start, file.share_read(stream)
        except tarfile.TarError as error:
            raise OSError(error) from error


@contextmanager
def _in_zip(file: File, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive, archive.open(member) as content:
        yield content
