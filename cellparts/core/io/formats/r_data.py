"""R's RDS and RData files. They are parsed as data: no R code is run."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...model import InputError
from ...sheet.names import file_stem
from ..files import File, open_file
from ..upload import Source

_WORKSPACE = re.compile(rb"RD[XAB][23]\r?\n")
_ONE_OBJECT = re.compile(rb"X\n\0\0\0[\x02\x03]|A\r?\n[23]\r?\n|B\n[\x02\x03]\0\0\0")
_MODEL = {"coefficients", "call"}  # a fitted model holds a copy of its data
_EXPORT = (
    "In R, save a matrix with row and column names: saveRDS(minfi::getBeta(x), 'betas.rds') for a minfi "
    "object, or as.matrix(assay(x)) for another experiment."
)


def is_r_data(file: File) -> bool:
    """Whether the content is RDS or RData."""
    return bool(_WORKSPACE.match(file.head) or _ONE_OBJECT.match(file.head))


def read_r_objects(source: Source | File) -> dict[str, Any]:
    """A file's objects by name; that of an RDS file is named for the file.

    Matrices and data frames become DataFrames, named vectors Series, and named lists dicts.
    """
    import rdata

    file = open_file(source)
    if not is_r_data(file):
        raise InputError(f"{file.name} is not an RDS or RData file. Save it in R with saveRDS() or save().")
    content, workspace = file.read(), bool(_WORKSPACE.match(file.head))
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(content, extension=".rda" if workspace else ".rds")
            del content
            objects = _converted(parsed.object, parsed.extra.encoding or "utf-8", workspace)
    except Exception as error:  # the parser reports damage and unknown classes in many ways
        raise InputError(
            f"{file.name} is damaged, or holds an object that cannot be read ({error}). {_EXPORT}"
        ) from error
    return objects if workspace else {file_stem(file.name): objects}


def r_tables(file: File) -> dict[str, pd.DataFrame]:
    """Every table in a file, those in lists included, as ``list$name``."""
    tables = _tables(read_r_objects(file))
    if not tables:
        raise InputError(f"It holds no matrix or data frame with names. {_EXPORT}")
    return tables


def _converted(node: Any, encoding: str, workspace: bool) -> Any:
    """An object as Python's. A model or a function in a workspace or a list must not spoil its tables."""
    from rdata import conversion

    def members(names: Iterable[object], nodes: Iterable[Any]) -> dict[str, Any]:
        found = {}
        for name, member in zip(names, nodes, strict=True):
            with suppress(Exception):
                found[str(name)] = _converted(member, encoding, False)
        return found

    classes = {**conversion.DEFAULT_CLASS_MAP, "data.frame": _data_frame, "Date": _dates}
    convert = partial(conversion.convert, constructor_dict=classes, default_encoding=encoding)
    if workspace:
        pairs = []
        while node.tag is not None:
            pairs.append(node)
            node = node.value[1]
        return members([convert(pair.tag) for pair in pairs], [pair.value[0] for pair in pairs])
    try:
        return _plain(convert(node))
    except Exception:
        if node.info.type.name != "VEC" or node.attributes is None:
            raise
        return members(convert(node.attributes)["names"], node.value)


def _data_frame(columns: Any, attributes: Any) -> pd.DataFrame:
    """A data frame, in which a column that is a matrix, as ``Surv`` makes, becomes several."""
    from rdata.conversion import dataframe_constructor

    flat: dict[str, Any] = {}
    for name, column in columns.items():
        if getattr(column, "ndim", 1) == 2:
            parts = pd.DataFrame(_plain(column))
            flat |= {f"{name}.{part}": cells.to_numpy() for part, cells in parts.items()}
        elif not isinstance(column, list | dict):
            flat[name] = column
    return dataframe_constructor(flat, attributes)


def _dates(days: Any, attributes: Any) -> Any:
    return pd.to_datetime(np.ma.filled(np.ma.asarray(days, float), np.nan), unit="D").array


def _tables(objects: dict[str, Any], prefix: str = "") -> dict[str, pd.DataFrame]:
    tables: dict[str, pd.DataFrame] = {}
    for name, value in objects.items():
        if isinstance(value, dict) and not value.keys() >= _MODEL:
            tables |= _tables(value, f"{prefix}{name}$")
        elif isinstance(value, pd.DataFrame | pd.Series):
            tables[prefix + name] = value.to_frame(name) if isinstance(value, pd.Series) else value
    return tables


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "iu":
        return np.ma.filled(value.astype(float), np.nan)
    if hasattr(value, "to_pandas") and value.ndim <= 2:
        labelled = value.to_pandas()
        return (
            labelled.rename_axis(None) if value.ndim == 1 else labelled.rename_axis(index=None, columns=None)
        )
    return value
