"""The folder that holds the download cache and the user's own panels."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd
from platformdirs import user_data_path

from ..model import InputError
from .archive import Packer, opened
from .upload import Upload
from .write import write_file


def home() -> Path:
    """``CELLPARTS_HOME``, or else this system's usual place for an application's data."""
    return Path(os.environ.get("CELLPARTS_HOME") or user_data_path("cellparts", appauthor=False)).expanduser()


def write_at_home(path: Path, content: bytes) -> None:
    """Write a file under the home folder, making its folders first."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make {path.parent}: {error.strerror}. Set CELLPARTS_HOME to a writable folder."
        ) from error
    write_file(path, content)


def converted(file: Upload, convert: Callable[[Upload], pd.DataFrame]) -> pd.DataFrame:
    """``convert(file)``, from a copy kept beside the download, since published files are slow to parse.

    The copy is filed under the function's name: rename the function when its result changes.
    """
    copy = home() / "cache" / f"{file.digest}-{convert.__name__.strip('_')}.table"
    with suppress(InputError), opened(copy, copy.name, "table", 1) as archive:
        return archive.table(archive.description["table"])
    table, packer = convert(file), Packer()
    with suppress(InputError):
        write_at_home(copy, packer.close("table", 1, {"table": packer.table(table)}))
    return table
