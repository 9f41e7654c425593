"""What readers accept: a path, or a file held in memory."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property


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


def is_anndata(source: object) -> bool:
    """Whether this is an AnnData object, without the wait for that package's import."""
    return hasattr(source, "obs") and hasattr(source, "layers")
