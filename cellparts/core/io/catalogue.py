"""Published files that are downloaded when the user asks, checked against their hash and cached.

This module is the only one that reaches the network, and only through ``fetch``.
"""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from ..model import CellpartsError, Progress, silent
from ..model.messages import choose
from ..model.progress import steps
from .home import home, write_at_home
from .upload import Upload

PUBLISHED_AT = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 20
_BLOCK_BYTES = 1 << 18
_LARGEST_BYTES = 100 << 20  # GitHub serves no larger file


class NotFetchedError(CellpartsError):
    """A catalogue entry is needed, and the user has not asked for its download."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"'{name}' has not been downloaded yet ({entry(name).terms}). To get it, run "
            f"`cellparts panel fetch {name}`, call cellparts.fetch('{name}'), or use the Panels page."
        )
        self.name = name


@dataclass(frozen=True, kw_only=True)
class PublishedFile:
    """One file, at ``path`` under the publisher's address or a mirror.

    It is known either by its ``sha256`` and ``size``, or by its ``git_blob`` id alone.
    """

    name: str
    path: str
    licence: str
    sha256: str = ""
    size: int | None = None
    git_blob: str = ""

    @property
    def checksum(self) -> str:
        """What the content must hash to, in words."""
        return f"SHA-256 should be {self.sha256}" if self.sha256 else f"git blob id should be {self.git_blob}"

    @property
    def cache(self) -> Path:
        """Where it is kept once downloaded."""
        return home() / "cache" / f"{(self.sha256 or self.git_blob)[:12]}-{self.name}"

    def matches(self, content: bytes) -> bool:
        """Whether these bytes are the published ones."""
        if self.sha256:
            return hashlib.sha256(content).hexdigest() == self.sha256
        blob = hashlib.sha1(b"blob %d\0" % len(content))
        blob.update(content)
        return blob.hexdigest() == self.git_blob

    def cached(self) -> Upload | None:
        """The cached copy, if it is there and intact."""
        try:
            content = self.cache.read_bytes()
        except OSError:
            return None
        return Upload(self.name, content) if self.matches(content) else None

    @property
    def fetched(self) -> bool:
        """Whether an intact copy is cached. A copy that has not changed is not hashed again."""
        try:
            status = self.cache.stat()
        except OSError:
            return False
        return _is_intact(self, self.cache, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=256)
def _is_intact(file: PublishedFile, *version_on_disk: object) -> bool:
    return file.cached() is not None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Something that can be downloaded.

    Attributes:
        panel: describes a panel before its download.
        loader: for a panel, "module.function" in ``panels``: given the entry and its files, it
            returns the panel. By default the files are tables of betas.
    """

    name: str
    kind: Literal["panel", "samples", "reference", "annotation"]
    title: str
    citation: str
    files: tuple[PublishedFile, ...]
    panel: Mapping[str, Any] = field(default_factory=dict)
    loader: str = "published.signature_panel"

    @property
    def licence(self) -> str:
        """The licence of its files, which is their authors' and not this product's."""
        return " and ".join(dict.fromkeys(file.licence for file in self.files))

    @property
    def source(self) -> str:
        """The repository that publishes it."""
        return "github.com/" + "/".join(self.files[0].path.split("/")[:2])

    @property
    def terms(self) -> str:
        """What the user should see before a download."""
        known = sum(file.size or 0 for file in self.files)
        size = f"{known / 1e6:,.1f} MB" if known >= 1e6 else f"{max(1, known // 1000)} kB"
        if any(file.size is None for file in self.files):
            size = "size not known beforehand"
        return f"licence {self.licence}; {self.citation}; {size}, published at {self.source}"

    @property
    def fetched(self) -> bool:
        """Whether it can be used without a download."""
        return all(file.fetched for file in self.files)


@cache
def entries() -> Mapping[str, Entry]:
    """The whole catalogue, by name. ``panels/entries`` holds one file for each topic."""
    paths = sorted((Path(__file__).parents[1] / "panels" / "entries").glob("*.toml"))
    topics = [tomllib.loads(path.read_text("utf-8")) for path in paths]
    files = {
        name: PublishedFile(name=name, **fields)
        for topic in topics
        for name, fields in topic["files"].items()
    }
    return {
        name: Entry(name=name, **{**fields, "files": tuple(files[file] for file in fields["files"])})
        for topic in topics
        for name, fields in topic["entries"].items()
    }


def entry(name: str) -> Entry:
    """One entry, by its name in any letter case."""
    return entries()[choose(name, entries(), "catalogue entry")]


def fetched_files(name: str) -> list[Upload]:
    """An entry's files from the cache, ready for any reader. This never downloads."""
    wanted = entry(name)
    copies = [copy for file in wanted.files if (copy := file.cached())]
    if len(copies) < len(wanted.files):
        raise NotFetchedError(wanted.name)
    return copies


def download_base() -> str:
    """Where downloads come from, for showing: without any password that the address holds."""
    return re.sub(r"(?<=://)[^/]*@", "", _base())


def _base() -> str:
    return os.environ.get("CELLPARTS_MIRROR", "").strip() or PUBLISHED_AT


def fetch(name: str, *, progress: Progress = silent) -> Entry:
    """Download a catalogue entry, such as "hepidish", unless an intact copy is cached.

    The files come under their authors' licence, which ``list_panels()`` shows beforehand.
    """
    wanted = entry(name)
    missing = [file for file in wanted.files if not file.cached()]
    for file, step in steps(missing, progress):
        write_at_home(file.cache, _download(file, step))
    return wanted


def _download(file: PublishedFile, progress: Progress) -> bytes:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    base = _base()
    address, shown = (f"{start.rstrip('/')}/{file.path}" for start in (base, download_base()))
    progress(0, f"Downloading {file.name}")
    try:
        if base.lower().startswith(("http://", "https://")):
            content = _get(address, file, progress)
        else:
            local = url2pathname(urlsplit(address).path) if base.startswith("file:") else address
            content = Path(local).expanduser().read_bytes()
    except (OSError, ValueError) as error:
        raise CellpartsError(
            f"Cannot get {shown}: {getattr(error, 'strerror', None) or error}. Without internet, set "
            f"CELLPARTS_MIRROR to a folder or base URL that holds {file.path}."
        ) from error
    if not file.matches(content):
        raise CellpartsError(
            f"{shown} is not the published file: its {file.checksum}. It was not kept. "
            "Try again, or replace the mirror's copy."
        )
    return content


def _get(address: str, file: PublishedFile, progress: Progress) -> bytes:
    """The response's body. A failure becomes an OSError that does not repeat the address's password."""
    import requests

    try:
        with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise OSError(f"the server answered {response.status_code} {response.reason}")
            announced = response.headers.get("Content-Length", "")
            expected = file.size or (int(announced) if announced.isdecimal() else 0)
            try:
                return _collect(response.iter_content(_BLOCK_BYTES), file, expected, progress)
            except requests.RequestException as error:
                raise OSError("the download broke off before its end") from error
    except requests.Timeout as error:
        raise OSError(f"the server did not answer within {_TIMEOUT_SECONDS} seconds") from error
    except requests.TooManyRedirects as error:
        raise OSError("the server redirects without end") from error
    except requests.RequestException as error:
        raise OSError("the connection failed") from error


def _collect(blocks: Iterable[bytes], file: PublishedFile, expected: int, progress: Progress) -> bytes:
    """Join the blocks, stopping as soon as there are more bytes than the file can have."""
    content = bytearray()
    for block in blocks:
        content += block
        if len(content) > (file.size or _LARGEST_BYTES):
            break
        done = min(len(content) / expected, 1) if expected else 0
        progress(done, f"Downloading {file.name}: {len(content) / 1e6:.1f} MB")
    return bytes(content)
