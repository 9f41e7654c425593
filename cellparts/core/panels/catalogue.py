"""Published files that are downloaded when the user asks, checked by SHA-256 and cached.

This module is the only one that reaches the network, and only through ``fetch``.
"""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ..io.upload import Upload
from ..model import CellpartsError, Progress, silent
from ..model.messages import choose
from .home import home, write_at_home

PUBLISHED_AT = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 20


class NotFetchedError(CellpartsError):
    """A catalogue entry is needed, and the user has not asked for its download."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"'{name}' has not been downloaded yet ({entry(name).terms}). To get it, run "
            f"`cellparts panel fetch {name}`, call cellparts.fetch('{name}'), or use the Panels page."
        )
        self.name = name


@dataclass(frozen=True)
class PublishedFile:
    """One file, at ``path`` under the publisher's address or a mirror."""

    name: str
    path: str
    sha256: str
    size: int
    licence: str

    @property
    def cache(self) -> Path:
        """Where it is kept once downloaded."""
        return home() / "cache" / f"{self.sha256[:12]}-{self.name}"

    def matches(self, content: bytes) -> bool:
        """Whether these bytes are the published ones."""
        return hashlib.sha256(content).hexdigest() == self.sha256

    def cached(self) -> Upload | None:
        """The cached copy, if it is there and intact."""
        try:
            content = self.cache.read_bytes()
        except OSError:
            return None
        return Upload(self.name, content) if self.matches(content) else None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Something that can be downloaded. ``panel`` describes a panel before its download."""

    name: str
    kind: Literal["panel", "samples", "reference", "annotation"]
    title: str
    citation: str
    files: tuple[PublishedFile, ...]
    panel: Mapping[str, Any] = field(default_factory=dict)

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
        kilobytes = max(1, sum(file.size for file in self.files) // 1000)
        return f"licence {self.licence}; {self.citation}; {kilobytes:,} kB, published at {self.source}"

    @property
    def fetched(self) -> bool:
        """Whether it can be used without a download."""
        return all(file.cached() for file in self.files)


@cache
def entries() -> Mapping[str, Entry]:
    """The whole catalogue, by name. The folder ``entries`` holds one file for each topic."""
    paths = sorted(Path(__file__).with_name("entries").glob("*.toml"))
    topics = [tomllib.loads(path.read_text("utf-8")) for path in paths]
    files = {
        name: PublishedFile(name, **fields) for topic in topics for name, fields in topic["files"].items()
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
    for done, file in enumerate(wanted.files):
        if not file.cached():
            progress(done / len(wanted.files), f"Downloading {file.name}")
            write_at_home(file.cache, _download(file))
    return wanted


def _download(file: PublishedFile) -> bytes:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    base = _base()
    address, shown = (f"{start.rstrip('/')}/{file.path}" for start in (base, download_base()))
    try:
        if base.lower().startswith(("http://", "https://")):
            content = _get(address, file.size)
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
            f"{shown} is not the published file: its SHA-256 should be {file.sha256}. It was not kept. "
            "Try again, or replace the mirror's copy."
        )
    return content


def _get(address: str, size: int) -> bytes:
    """The response's body, cut off soon after the expected size."""
    import requests

    content = b""
    try:
        with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise OSError(f"the server answered {response.status_code} {response.reason}")
            for block in response.iter_content(1 << 18):
                content += block
                if len(content) > size:
                    break
    except requests.RequestException as error:
        raise OSError("the connection failed") from error
    return content
