"""What readers accept: a path, or a file held in memory."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, runtime_checkable


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's name and bytes, as the dashboard receives them."""

    name: str
    data: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the whole content."""
        return hashlib.sha256(self.data).hexdigest()


Source = str | os.PathLike[str] | Upload


@runtime_checkable
class AnnDataLike(Protocol):
    """An AnnData object, told without the wait for that package's import."""

    obs: Any
    layers: Any
