"""The files inside folders and archives: which of them hold data, and what their samples are called."""

import os
import re
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath

from ..model import InputError
from ..sheet.names import file_stem
from . import limits
from .containers import CLUTTER, Entry, members
from .files import File, open_file
from .formats.idat import is_idat
from .formats.quantifiers import among_results, result_prefix
from .sequencing.formats import is_sequencing
from .upload import Source, Upload

_FEW_FILES = 50  # of more, only those that are named like archives are looked into
_MOST_ASIDE_BYTES = 50_000_000
_ARCHIVE = re.compile(r"(?i)\.(zip|tar|tgz|tar\.\w+)$")
_IDAT = re.compile(r"(?i)\.idat(\.gz)?$")
_CALLS = re.compile(r"(?i)(\.(cov|bed|bedgraph|bedmethyl)|(cpg|cx)_report\.txt)(\.gz)?$")
_SHEET = re.compile(r"(?i)(sample.?sheet.*|^(samples|sheet))\.(csv|tsv|txt|xlsx?)(\.gz)?$")
_BESIDE_ARRAYS = re.compile(r"(?i)(?!.*manifest).*(series_matrix.*|\.(csv|tsv|xlsx?))")  # may be the sheet
TRANSCRIPT_TABLE = re.compile(r"(?i)tx2gene|(^|[._])t2g[._]|transcripts?.to.genes?")
_PAPERWORK = re.compile(
    r"(?i)manifest|annotations?\.|readme|licen[cs]e|sample.?sheet|metadata|md5|filelist"
    r"|^(samples|sheet|labels)\.|\.(pdf|png|jpe?g|docx?|html?|md|json|xml|log|ya?ml|py|r|sh|parcel)$"
)


@dataclass
class Paperwork:
    """What folders and archives hold beside their data. It is filled in as the files are gathered.

    Attributes:
        names: every file that was passed over.
        sheets, transcripts: those that are named like sample sheets, and like transcript-to-gene tables.
    """

    names: list[str] = field(default_factory=list)
    sheets: list[Upload] = field(default_factory=list)
    transcripts: list[Upload] = field(default_factory=list)

    def set_aside(self, entry: Entry, is_sheet: bool = False) -> None:
        """Note a file that holds no samples, and keep it if it may describe them."""
        name, kept = entry.path.name, self.sheets if is_sheet else self.transcripts
        self.names.append(name)
        if (is_sheet or TRANSCRIPT_TABLE.search(name)) and len(kept) < _FEW_FILES:
            with suppress(InputError):  # nobody asked for this file, so a fault in it stops nothing
                kept.append(Upload(name, entry.open().read(_MOST_ASIDE_BYTES)))


def gather(
    sources: Iterable[Source],
    paperwork: Paperwork | None = None,
    besides: object = None,
    quantifier: str | None = None,
) -> Generator[tuple[File, float, float]]:
    """Every data file, with the stretch of the whole job that it takes, from 0 to 1.

    Args:
        besides: files that were given in another role, such as the sample sheets.
        quantifier: whose results to read, in a folder that holds those of several.
    """
    others = besides if isinstance(besides, list | tuple) else [besides]
    taken = {_absolute(it) for it in others if isinstance(it, str | os.PathLike)}
    sources, entries, paperwork = list(sources), list[Entry](), paperwork or Paperwork()
    with ExitStack() as archives:
        for source in sources:
            entry = _entry(source)
            inside = _contents(entry, archives, look=len(sources) < _FEW_FILES)
            if inside is None and len(sources) > 1 and TRANSCRIPT_TABLE.search(entry.path.name):
                paperwork.set_aside(entry)
            elif inside is None:
                entries.append(entry)
            else:
                inside = [it for it in inside if it.path not in taken]
                entries += _data_among(inside, entry.path.name, paperwork, quantifier)
            limits.within("The number of files", len(entries), limits.MOST_SAMPLES, "files", "Give fewer.")
        for number, (entry, label) in enumerate(zip(entries, _labels(entries), strict=True)):
            yield replace(entry.open(), label=label), number / len(entries), (number + 1) / len(entries)


def only_file(source: Source | File) -> File:
    """A file, or the one file inside an archive."""
    file = open_file(source)
    with ExitStack() as archives:
        inside = members(file, PurePath(file.name), archives)
        if inside is not None and len(inside) != 1:
            raise InputError(f"{file.name} is an archive that does not hold exactly one table. Unpack it.")
        return inside[0].open() if inside else file


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - a link keeps its own name


def _entry(source: Source) -> Entry:
    is_path = isinstance(source, str | os.PathLike) and os.fspath(source)
    path = _absolute(source) if is_path else PurePath(open_file(source).name)  # type: ignore[arg-type]
    return Entry(path, partial(open_file, source))


def _contents(entry: Entry, archives: ExitStack, look: bool) -> list[Entry] | None:
    """The files in a folder or archive, or None for a plain file."""
    if not isinstance(entry.path, Path) or not os.path.isdir(entry.path):  # noqa: PTH112 - takes any name
        maybe_archive = look or _ARCHIVE.search(entry.path.name)
        return members(entry.open(), entry.path, archives) if maybe_archive else None
    paths: list[Path] = []
    for parent, _, names in os.walk(entry.path):
        paths += [Path(parent, name) for name in names]
        limits.within(f"The folder {entry.path.name}", len(paths), 5 * limits.MOST_SAMPLES, "files")
    found = []
    for path in sorted(paths, key=str):
        if not CLUTTER.search(path.relative_to(entry.path).as_posix()):
            inner = Entry(path, partial(open_file, path))
            found += _contents(inner, archives, look=False) or [inner]
    return found


def _data_among(entries: list[Entry], name: str, paperwork: Paperwork, quantifier: str | None) -> list[Entry]:
    """The entries that hold data. The others go into ``paperwork``."""
    results = among_results([entry.path.as_posix() for entry in entries], quantifier)
    has_arrays = any(_IDAT.search(entry.path.name) for entry in entries)
    has_raw = has_arrays or any(_holds_raw(it) for it in entries if _CALLS.search(it.path.name))
    data = []
    for number, entry in enumerate(entries):
        file, is_array = entry.path.name, bool(_IDAT.search(entry.path.name))
        is_sheet = _SHEET.search(file) or (has_arrays and _BESIDE_ARRAYS.fullmatch(file))
        is_paperwork = is_sheet or TRANSCRIPT_TABLE.search(file) or _PAPERWORK.search(file)
        if results:
            is_data = results[number]
        elif has_raw:  # scanners and aligners leave images, alignments and empty logs beside their results
            is_data = is_array or (not is_paperwork and (bool(_CALLS.search(file)) or _holds_raw(entry)))
        else:
            is_data = not is_paperwork
        if is_data:
            data.append(entry)
        else:
            paperwork.set_aside(entry, bool(is_sheet))
    if not data:
        raise InputError(f"{name} holds no data files. Check the path.")
    return data


def _holds_raw(entry: Entry) -> bool:
    """Whether a file can be read, and holds IDAT or sequencing data."""
    with suppress(InputError):
        file = entry.open()
        return is_idat(file) or is_sequencing(file)
    return False


def _labels(entries: list[Entry]) -> list[str]:
    """For each file whose own name does not tell its sample from the others, a name that does.

    That is the folders in which files of one name differ or, for uploads, a number.
    """
    by_name = defaultdict(list)
    for number, entry in enumerate(entries):
        by_name[entry.path.name].append(number)
    labels = [""] * len(entries)
    for name, numbers in by_name.items():
        folders = [entries[number].path.parts[-2::-1] for number in numbers]  # the nearest first
        prefix = result_prefix(name)
        if len(numbers) == 1:
            nearest = (file_stem(folder) for folder in folders[0][:1])
            labels[numbers[0]] = next(nearest, "") if prefix == "" else prefix or ""
            continue
        varying = [depth for depth, names in enumerate(zip(*folders, strict=False)) if len(set(names)) > 1]
        found = [""] * len(numbers)
        for depth in varying:
            if len(set(found)) < len(found):
                found = [f"{it[depth]}/{below}".rstrip("/") for it, below in zip(folders, found, strict=True)]
        if not all(folders):
            found = [f"{file_stem(name)} ({copy})" for copy in range(1, len(numbers) + 1)]
        for number, label in zip(numbers, found, strict=True):
            labels[number] = _ARCHIVE.sub("", label)
    return labels
