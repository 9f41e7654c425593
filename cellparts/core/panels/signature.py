"""Reading a signature table: which columns are cell types, and what its file holds beside it."""

import re
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from ..io.folders import only_file
from ..io.formats.known import format_of
from ..io.formats.r_data import is_r_data, read_r_objects
from ..io.gene_tables import gene_tables
from ..io.samples import read_samples
from ..io.tables import read_matrix
from ..io.upload import Source
from ..model import ChoiceError, Modality, Samples
from ..model.messages import listing
from ..model.tree import classify
from ..prepare.genes import gene_symbols
from .descriptors import descriptors

_SPREAD = r"(?i)[\W_]+(var|variability|sd|spread)$"


@dataclass(frozen=True)
class Signature:
    """Cell types' profiles as they were read, how much individuals vary about them, and the table's name."""

    profiles: Samples
    spread: pd.DataFrame | None
    table: str | None


def read_signature(
    source: pd.DataFrame | Source,
    table: str | None,
    usual: str | None,
    scale: str | None,
    modality: Modality | None,
    leave_out: str | None = None,
) -> Signature:
    """A table, read as samples are. Part of its name is enough, if only one fits.

    Args:
        usual: the name to look for if the file holds several tables and ``table`` is None.
    """
    read = partial(read_samples, source, scale=scale, modality=modality)
    if table is None:
        try:
            profiles = read()
        except ChoiceError as error:
            tables = [name for name in error.choices if not re.search(_SPREAD, name)]
            meant = [name for name in tables if usual and usual.casefold() in name.casefold()] or tables
            if len(meant) != 1:
                raise
            table = meant[0]
        else:
            return Signature(_cell_types_only(profiles, leave_out), None, None)
    if isinstance(source, pd.DataFrame):
        return Signature(_cell_types_only(read(table=table), leave_out), None, table)

    file = only_file(source)
    names = list(format_of(file).tables(file))
    alike = [name for name in names if table.casefold() in name.casefold() and not re.search(_SPREAD, name)]
    exact = [name for name in names if table in (name, name.rpartition("$")[2])]
    table = exact[0] if exact else alike[0] if len(alike) == 1 else table
    profiles, spread = _on_listed_genes(read(table=table), source, table), None
    if beside := [name for name in names if name != table and re.sub(_SPREAD, "", name) == table]:
        spread = _spread(read_matrix(file, table=beside[0]).values, profiles)
        profiles = _noting(profiles, f"Took {beside[0]} as the spread between individuals.")
    return Signature(_cell_types_only(profiles, leave_out), spread, table)


def _cell_types_only(read: Samples, leave_out: str | None) -> Samples:
    """Without the columns that describe the markers, such as weights and test statistics."""
    columns = read.values.columns
    rejected = [name for name in read.rejected if classify(name) is None]
    described = descriptors(read.values.drop(columns=rejected), None if leave_out in rejected else leave_out)
    others = columns[columns.isin([*rejected, *described])]
    if len(others) and len(columns) - len(others) >= 2:
        note = f"Left out what describes the markers and is no cell type: {listing(others)}."
        kept = tuple(it for it in read.notes if "failed quality control" not in it)
        read = _noting(replace(read.take(columns.drop(others)), notes=kept), note)
    return read


def _spread(table: pd.DataFrame, profiles: Samples) -> pd.DataFrame:
    if profiles.modality == "rna":
        table = table.set_axis(gene_symbols(table.index, gene_tables()))
    return table.groupby(level=0).sum(min_count=1).reindex_like(profiles.values)


def _on_listed_genes(profiles: Samples, source: Source, table: str) -> Samples:
    """EPIC's references hold every gene, and name their markers in ``sigGenes``."""
    file, (parent, _, _) = only_file(source), table.rpartition("$")
    members = read_r_objects(file).get(parent) if parent and is_r_data(file) else None
    if not isinstance(members, dict) or "sigGenes" not in members:
        return profiles
    values = profiles.values[profiles.values.index.isin(gene_symbols(members["sigGenes"], gene_tables()))]
    return _noting(replace(profiles, values=values), f"Kept the {len(values):,} genes listed in sigGenes.")


def _noting(profiles: Samples, note: str) -> Samples:
    return replace(profiles, notes=(*profiles.notes, note))
