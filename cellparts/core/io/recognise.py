"""Saying what a file is from its first lines, so that one drop box can take every kind."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from ..model import CellpartsError, ChoiceError, InputError
from ..model.number_text import share, strings, to_numbers
from ..model.tree import classify
from ..prepare.annotated import HOLDS_CELLS
from ..prepare.modality import names_sites
from .arrays.manifests import is_manifest
from .files import File, named, open_file
from .folders import TRANSCRIPT_TABLE, gather
from .formats.idat import is_idat
from .formats.known import HDF5_START, format_of
from .formats.tenx import MATRIX_MARKET_START
from .raw_table import RawTable
from .sequencing.formats import is_sequencing
from .sheets import read_sheet
from .tables import gene_share, key_column, number_columns
from .upload import Source

Kind = Literal[
    "matrix",
    "arrays",
    "sequencing",
    "manifest",
    "sheet",
    "fractions",
    "panel",
    "analysis",
    "cells",
    "unknown",
]

_DESCRIPTIONS: dict[Kind, str] = {
    "arrays": "Raw array intensities (IDAT)",
    "sequencing": "Methylation calls from sequencing",
    "manifest": "An array manifest",
    "cells": "Single cells",
    "matrix": "Measurements of samples",
    "panel": "A reference panel",
    "fractions": "Cell fractions",
    "sheet": "A sample sheet",
    "analysis": "A saved analysis",
}
"""A file that holds several of these counts as the first."""
_CLINICAL = (
    r"(?i)(^|[\W_])(age|sex|gender|group|status|stage|grade|event|survival|os|pfs|purity|bmi)($|[\W_])"
)
_FILES_TRIED = 40


@dataclass(frozen=True)
class Recognised:
    """What a file is. The description is a phrase for its user or, for "unknown", what is wrong with it."""

    kind: Kind
    description: str


def recognise(source: Source) -> Recognised:
    """What a file, folder or archive holds. A "panel" is a ``.panel`` file or a signature table."""
    try:
        with suppress(InputError):  # a folder
            if stored := _stored_kind(open_file(source)):
                return Recognised(stored, _DESCRIPTIONS[stored])
        with closing(gather([source])) as files:
            kinds, problem = set[Kind](), InputError("It holds no data files.")
            for file, _, _ in islice(files, _FILES_TRIED):
                try:
                    kinds.add(_kind(file))
                except InputError as error:
                    problem = error
                if kinds & {"arrays", "sequencing", "cells"}:
                    break
        if not kinds:
            raise problem
    except ChoiceError:  # the results of several quantifiers, which reading will ask about
        kinds = {"matrix"}
    except CellpartsError as error:
        return Recognised("unknown", str(error))
    kind = next(it for it in _DESCRIPTIONS if it in kinds)
    return Recognised(kind, _DESCRIPTIONS[kind])


def _stored_kind(file: File) -> Kind | None:
    if file.is_zip:
        with file.unzipped() as archive:
            names = archive.namelist()
        return "analysis" if "analysis.json" in names else "panel" if "panel.json" in names else None
    return None


def _kind(file: File) -> Kind:
    if is_idat(file):
        return "arrays"
    if is_sequencing(file):
        return "sequencing"
    if is_manifest(file):
        return "manifest"
    if file.head.startswith(MATRIX_MARKET_START) or re.search(r"(barcodes|features)\.tsv", file.name):
        return "cells"
    if TRANSCRIPT_TABLE.search(file.name):
        return "matrix"  # it is read with the quantifier's files
    with named(file.name):
        if file.head.startswith(HDF5_START):
            try:
                format_of(file).tables(file)
            except InputError as error:
                if HOLDS_CELLS in str(error):
                    return "cells"
                raise
            return "matrix"
        kinds = set[Kind]()
        for opener in format_of(file).tables(file).values():
            with suppress(InputError):  # no table of numbers
                kinds.add(_table_kind(opener()))
        if not kinds and read_sheet(file).shape[1] < 2:
            raise InputError("It is text, but no table: it has only one column.")
    return next((it for it in _DESCRIPTIONS if it in kinds), "sheet")


def _table_kind(table: RawTable) -> Kind:
    if table.modality:
        return "matrix"
    key = key_column(table)
    columns = number_columns(table, key)[:1000]
    ids, names = table.preview(key), [table.header[column] for column in columns]
    if names_sites(ids) or (gene_share(ids) > 0.5 and not _are_cell_types(ids)):
        return "panel" if _are_cell_types(names, 0.7) and len(set(names)) == len(names) else "matrix"
    if names_sites(names) or (len(names) > 15 and gene_share(names) > 0.6):
        return "panel" if _are_cell_types(ids, 0.7) and len(set(ids)) == len(ids) else "matrix"
    if _are_cell_types(names) or (_are_cell_types(ids) and len(set(ids)) == len(ids)):
        return "fractions"
    totals = np.nansum([to_numbers(strings(table.preview(column)))[0] for column in columns], axis=0)
    if len(columns) > 1 and any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100)):
        return "fractions"
    described = table.is_text.sum() > 1 or share(names, _CLINICAL) > 0
    return "sheet" if (described and share(ids, r"_at$|^ENS|^ILMN_") < 0.5) or len(ids) < 50 else "matrix"


def _are_cell_types(names: list[str], least: float = 0.3) -> bool:
    familiar = sum(classify(re.sub(r"_[A-Z-]{4,}$", "", name)) is not None for name in names)
    return familiar >= max(2, least * len(names))
