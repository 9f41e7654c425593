"""Any signature table as a panel."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..model import ChoiceError, InputError, LimitError, Modality, Panel, Provenance, Stage
from ..model.labels import immune_types
from ..model.messages import choose, count, listing
from .guides import GUIDES, recognise
from .library import PanelSource, find_panel
from .naming import place_columns
from .signature import Signature, read_signature

MOST_TYPES = 300


def import_panel(
    signature: PanelSource,
    *,
    name: str | None = None,
    table: str | None = None,
    scale: str | None = None,
    modality: Modality | None = None,
    cell_types: Mapping[str, str] | None = None,
    leave_out: str | None = None,
    second: PanelSource | None = None,
    split: str | None = None,
    tissue: str | None = None,
) -> Panel:
    """A panel from a table of features × cell types, or its transpose, in any format that samples come in.

    Args:
        signature: a file or DataFrame; or a finished panel, to be renamed or given a second stage.
        name: by default the file's. The names "ovary-abcd" and "ovary-v2" stand for the two
            published ovarian signatures, and fill in what is known about them.
        table: which Excel sheet, R object or member of an R list. A table beside it, named like
            ``refProfiles.var``, becomes the spread.
        scale: as for ``read_samples``. Percentages and M-values are recognised; "1-beta" must be stated.
        cell_types: what unfamiliar columns stand for, such as ``{"OC": "tumour"}``.
        leave_out: the columns that are no cell types, with commas between several; or "none".
        second: a further signature or panel that splits one column into subtypes.
        split: that column; by default the immune one.
    """
    if (panel := find_panel(signature)) is None:
        assert not isinstance(signature, Panel)
        usual = GUIDES[name].table if name in GUIDES else None
        read = read_signature(signature, table, usual, scale, modality, leave_out)
        own_name = slug(read.table.rpartition("$")[2] if read.table else read.profiles.name)
        panel = _stage(read, name or recognise(read.profiles.name, read.table) or own_name)
    elif table or scale:
        raise InputError(f"{panel.name} is a finished panel, so it has no table or scale to choose.")
    panel = replace(panel, name=name or panel.name, tissue=tissue or panel.tissue)
    if second is None and split is not None:
        raise InputError(f"To split {split}, also give the signature of its subtypes as the second stage.")
    stage = None if second is None else _second_stage(second, scale, panel)
    tree = place_columns([*panel.cell_types, *(stage.cell_types if stage else ())], cell_types)
    panel = replace(panel, tree={**panel.tree, **tree})
    panel = _joined(panel, stage, split) if stage else panel
    if guide := GUIDES.get(panel.name):
        provenance = replace(panel.provenance, citation=guide.citation, licence="its authors' terms")
        return replace(panel, title=guide.title, tissue="ovary", method="cibersort", provenance=provenance)
    return replace(panel, title=panel.title or f"{panel.name}: {len(panel.cell_types)} types, imported")


@contextmanager
def imported_apart() -> Iterator[None]:
    """For callers that have no ``leave_out``: say where the question of a doubtful column is answered."""
    try:
        yield
    except ChoiceError as asked:
        if asked.argument != "leave_out":
            raise
        raise InputError(
            f"{asked.question} If so, remove it. Or import the signature as a panel first, and answer there."
        ) from asked


def slug(file: str) -> str:
    """A panel name from a file's."""
    stem = re.sub(
        r"(\.(gz|bz2|xz|zip|txt|tsv|csv|xlsx?|rds|rda|rdata|parquet|h5ad|panel))+$", "", file.casefold()
    )
    return re.sub(r"[^a-z0-9_]+", "-", stem).strip("-_")[:64] or "signature"


def _stage(signature: Signature, name: str) -> Panel:
    read, spread = signature.profiles, signature.spread
    complete = np.isfinite(read.values).all(axis=1)
    if len(read.values) and len(empty := read.values.columns[read.values.isna().all()]):
        raise InputError(f"In {read.name}, {listing(empty)} has no values. Remove that column.")
    centroids = read.values[complete].astype(float).rename_axis(index=None, columns=None)
    notes = list(read.notes)
    if not complete.all():
        notes.append(f"Dropped {count(int((~complete).sum()), 'feature')} with a missing value.")
    features, types = centroids.shape
    if types > MOST_TYPES:
        raise LimitError(
            f"{read.name} has {types:,} columns, and a panel can have {MOST_TYPES} cell types. If these are "
            "features, put them in rows. If they are individual profiles, build a panel from them."
        )
    if types < 2 or features < types:
        raise InputError(
            f"{read.name} has {count(features, 'complete feature')} and {count(types, 'cell type')} "
            f"({listing(centroids.columns)}). A signature needs two or more types, and as many features, "
            "in rows."
        )
    return Panel(
        name=name,
        centroids=centroids,
        spread=None if spread is None else spread.reindex_like(centroids),
        modality=read.modality,
        platform="tpm" if read.rna_unit == "tpm" else None,
        provenance=Provenance(
            source=f"Imported from {read.name}",
            simulated=read.simulated,
            settings={"digests": dict(read.digests)},
            notes=tuple(notes),
        ),
    )


def _second_stage(second: PanelSource, scale: str | None, first: Panel) -> Panel:
    if first.second or first.kind == "model":
        raise InputError(f"{first.name} cannot take a second stage: it has one already, or is a model.")
    if (found := find_panel(second)) is None:
        assert not isinstance(second, Panel)
        with imported_apart():
            read = read_signature(second, None, None, scale, "other" if first.modality == "other" else None)
        found = _stage(read, f"{first.name} (second stage)")
    if found.modality != first.modality:
        raise InputError(f"The second stage is for {found.modality}, and the first for {first.modality}.")
    return found.stages[-1]


def _joined(panel: Panel, stage: Panel, split: str | None) -> Panel:
    columns = panel.cell_types
    if split is None:
        immune = immune_types(columns, panel)
        if len(immune) != 1:
            raise InputError(f"Say which column the second stage splits: one of {listing(columns, 30)}.")
        split = immune[0]
    split = choose(split, columns, "column")
    if repeated := [name for name in stage.cell_types if name in columns and name != split]:
        raise InputError(f"Both stages have {listing(repeated)}. Rename or remove it in one of them.")
    notes = (*panel.provenance.notes, *(f"Second stage: {note}" for note in stage.provenance.notes))
    return replace(panel, second=Stage(split, stage), provenance=replace(panel.provenance, notes=notes))
