"""scRef: a panel from annotated single cells (Liu 2022)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from ..io.samples import Sources, read_samples
from ..io.sheets import SheetSource
from ..model import (
    Array,
    Cells,
    InputError,
    Option,
    OverlapError,
    Panel,
    Progress,
    Provenance,
    Samples,
    portion,
    silent,
)
from ..model.labels import tumour_types
from ..model.messages import choose, count, listing
from ..model.panel_tables import BatchAdjustment, CellSizes, Transcriptome
from ..panels.naming import place_columns
from ..panels.rna import load_cells
from ..pipeline.expression import per_kilobase, to_panel_units
from ..prepare.combat import combat
from ..prepare.expression import per_million
from ..simulate.donors import FEWEST_CELLS
from ..simulate.pseudobulk import are_read_counts, rows_by_donor, rows_by_type, sum_cells
from ..tumour.rna.states import cell_states
from .cell_markers import find_markers
from .references import ReferenceOptions, ReferenceSource

FEWEST_TARGETS = 3
SEED = Option("seed", 0, "The same seed gives the same panel.")

_PSEUDOBULKS = 10
_CELLS_PER_DONOR = 3
_MOST_CORRELATION = 0.4


def build_cell_panel(
    cells: ReferenceSource,
    labels: SheetSource | None = None,
    *,
    target: Sources | None = None,
    tumour: str | None = None,
    cell_types: Mapping[str, str] | None = None,
    name: str = "single-cell",
    tissue: str | None = None,
    fewest_genes: int = 500,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReferenceOptions],
) -> Panel:
    """Find marker genes, average each type's cells on them, and prune genes that make types alike.

    The panel keeps the spread between donors and each type's mRNA per cell, so ``cove`` (its
    default), ``music`` and ``epic`` give shares of cells.

    Args:
        cells: ``Cells``, "lung", "pbmc", or what ``read_cells`` reads with ``labels`` and ``reading``.
        target: at least three bulk samples to adjust the panel to, by ComBat. The panel then serves
            that cohort only, and is better at comparing its samples than at absolute shares.
        tumour: the label of the malignant cells, if its name does not say so.
        cell_types: what other unfamiliar labels stand for, as for ``build_panel``.
        fewest_genes: pruning stops at this many.
    """
    if not isinstance(cells, Cells):
        cells = load_cells(cells, labels, progress=portion(progress, 0, 0.5), **reading)
        progress = portion(progress, 0.5, 1)
    tree = place_columns(cells.labels.dropna().unique(), cell_types)
    cells, notes = _without_rare_types(cells)
    rows, random = rows_by_type(cells), np.random.default_rng(int(SEED.parse(seed)))
    if tumour:
        tree[choose(tumour, rows, "cell type")] = "tumour"
    markers = find_markers(cells, seed=seed, progress=portion(progress, 0, 0.7))
    if bare := [label for label, genes in markers.items() if genes.empty]:
        notes.append(f"No gene marks {listing(bare)} alone: expect confusion with related types.")

    progress(0.7, "Averaging cells")
    sizes = cells.counts.sum(axis=1)
    are_reads = are_read_counts(cells, sizes)
    if are_reads:
        notes.append(
            f"The cells have a median of {np.median(sizes):,.0f} counts, which is usual for reads and far "
            "too many for UMIs, so they were divided by gene length."
        )

    def profiles(sums: Array) -> pd.DataFrame:
        totals = pd.DataFrame(sums.T, cells.genes)
        return per_million(per_kilobase(totals) if are_reads else totals)

    # A pseudobulk holds nine tenths of a type's cells. Taking the other tenth from the whole is less work.
    tenths = [
        random.permutation(members)[: round(len(members) / 10)]
        for members in rows.values()
        for _ in range(_PSEUDOBULKS)
    ]
    wholes = sum_cells(cells, list(rows.values())).repeat(_PSEUDOBULKS, axis=0)
    pseudobulks = profiles(np.maximum(wholes - sum_cells(cells, tenths), 0)).set_axis(
        np.repeat(list(rows), _PSEUDOBULKS), axis=1
    )
    donors = {
        label: list(rows_by_donor(cells, own, _CELLS_PER_DONOR).values()) for label, own in rows.items()
    }
    if lone := [label for label, groups in donors.items() if len(groups) < 2]:
        notes.append(f"With no two donors of {listing(lone)}, the spread is between random groups of cells.")
        donors |= {label: np.array_split(random.permutation(rows[label]), 5) for label in lone}
    spread = pd.DataFrame(
        {label: profiles(sum_cells(cells, groups)).std(axis=1) for label, groups in donors.items()}
    )
    mean_sizes = pd.DataFrame({label: [sizes[members].mean()] for label, members in rows.items()}, ["size"])
    genes = _genes_in_any(cells.genes, markers)
    panel = Panel(
        name=name,
        title=f"{count(len(rows), 'cell type')} from {cells.name}",
        centroids=_medians(pseudobulks.loc[genes]),
        modality="rna",
        method="cove",
        platform="tpm" if are_reads else "umi",
        tissue=tissue,
        tree=tree,
    ).with_tables(
        CellSizes(cell_size=mean_sizes),
        Transcriptome(transcriptome=pseudobulks.mean(axis=1).to_frame("level")),
    )
    panel = panel.with_tables(cell_states(cells, tumour_types(rows, panel)))
    if target is not None:
        progress(0.85, "Adjusting to the target cohort")
        panel, stretch = _adjusted(panel, pseudobulks, markers, _read_target(target))
        spread = spread.loc[stretch.index].mul(stretch, axis=0)
        notes.append(
            "Adjusted to one cohort by ComBat, which pulls that cohort's mean shares towards equality."
        )
    if len(panel.centroids) < 2 * len(rows):
        raise InputError(
            f"Only {count(len(panel.centroids), 'gene')} tell the {len(rows)} types of {cells.name} apart. "
            "Check the labels, merge related types, or give more cells."
        )
    centroids = _pruned(panel.centroids, fewest_genes)
    progress(1, "Pruning genes")
    return replace(
        panel,
        centroids=centroids,
        spread=spread.loc[centroids.index],
        provenance=Provenance(
            source=f"scRef on {count(len(sizes), 'single cell')} of {cells.name}",
            citation="Liu 2022",
            simulated=cells.simulated,
            settings={
                "strategy": "scref",
                "reference": cells.name,
                "fewest_genes": fewest_genes,
                "seed": seed,
            },
            notes=(*cells.notes, *notes),
        ),
    )


def _without_rare_types(cells: Cells) -> tuple[Cells, list[str]]:
    numbers = cells.labels.value_counts()
    rare = numbers.index[numbers < FEWEST_CELLS]
    if len(numbers) - len(rare) < 2:
        raise InputError(
            f"A panel needs two types with {FEWEST_CELLS} or more cells each, and {cells.name} has "
            f"{listing([f'{label} ({number})' for label, number in numbers.items()])}."
        )
    if rare.empty:
        return cells, []
    kept = cells.take(cells.sheet.index[~cells.labels.isin(rare)])
    return kept, [f"Left out {listing(rare)}, with fewer than {FEWEST_CELLS} cells."]


def _genes_in_any(genes: pd.Index, sets: dict[str, pd.Index]) -> pd.Index:
    return genes[genes.isin([gene for members in sets.values() for gene in members])]


def _medians(pseudobulks: pd.DataFrame) -> pd.DataFrame:
    return pseudobulks.T.groupby(level=0, sort=False).median().T


def _read_target(target: Sources) -> Samples:
    samples = read_samples(target, modality="rna")
    if samples.values.shape[1] < FEWEST_TARGETS:
        raise InputError(
            f"Adjusting a panel takes at least {FEWEST_TARGETS} bulk samples, and {samples.name} has "
            f"{samples.values.shape[1]}. Build it without a target."
        )
    return samples


def _adjusted(
    panel: Panel, pseudobulks: pd.DataFrame, markers: dict[str, pd.Index], target: Samples
) -> tuple[Panel, pd.Series]:
    """The panel on the target's scale, and the factor by which each gene's profile was stretched.

    ComBat moves the target too. That move is a line for each gene, which the panel keeps, so that
    a later run makes it on any of the cohort's samples.
    """
    bulk = to_panel_units(target, panel).values.dropna()
    bulk = bulk.loc[
        pseudobulks.index[pseudobulks.std(axis=1) > 0].intersection(bulk.index[bulk.std(axis=1) > 0])
    ]
    if len(held := panel.centroids.index.intersection(bulk.index)) < 2 * len(markers):
        raise OverlapError(
            f"{target.name} holds only {len(held)} of the {count(len(panel.centroids), 'marker gene')}. "
            f"Its genes are like {listing(target.values.index[:3])}; "
            f"the cells' are like {listing(panel.centroids.index[:3])}."
        )
    logs = _standardised(np.log2(bulk + 1))
    genes = _genes_in_any(
        bulk.index, {label: _with_correlated_genes(members, logs) for label, members in markers.items()}
    )
    bulk, pure = bulk.loc[genes], pseudobulks.loc[genes]
    joined = pd.concat([bulk, pure], axis=1, ignore_index=True)
    corrected = combat(joined, pd.Series(np.where(joined.columns < bulk.shape[1], "bulk", "cells")))
    new_bulk, new_pure = corrected.iloc[:, : bulk.shape[1]], corrected.iloc[:, bulk.shape[1] :]
    slope = new_bulk.std(axis=1) / bulk.std(axis=1)
    line = pd.DataFrame({"slope": slope, "offset": new_bulk.mean(axis=1) - slope * bulk.mean(axis=1)})
    centroids = _medians(new_pure.clip(lower=0).set_axis(pure.columns, axis=1))
    adjusted = replace(panel, centroids=centroids).with_tables(
        BatchAdjustment(adjustment=line, unadjusted=_medians(pure))
    )
    return adjusted, new_pure.std(axis=1) / pure.std(axis=1)


def _standardised(table: pd.DataFrame) -> pd.DataFrame:
    return table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1, ddof=0), axis=0)


def _with_correlated_genes(markers: pd.Index, logs: pd.DataFrame) -> pd.Index:
    """A type's markers, and the genes that follow their first principal component through the cohort."""
    own = logs.loc[markers.intersection(logs.index)]
    if own.empty:
        return own.index
    component = np.linalg.svd(own.to_numpy(), full_matrices=False)[2][0]
    component *= np.sign(component @ own.mean()) / np.sqrt(len(component))
    return own.index.union(logs.index[logs @ component > 0.6])


def _pruned(centroids: pd.DataFrame, fewest: int) -> pd.DataFrame:
    """Without each type's highest 5% of genes, and then without those that make pairs of types correlate."""
    modest = centroids[(centroids <= centroids.quantile(0.95)).all(axis=1)]
    if len(modest) < 5 * centroids.shape[1] or (modest.std() == 0).any():
        return centroids
    x = modest.to_numpy()
    first, second = np.triu_indices(x.shape[1], 1)
    correlations = np.corrcoef(x.T)[first, second]
    alike = np.abs(correlations) > _MOST_CORRELATION
    if not alike.any():
        return modest
    z = _standardised(modest.T).to_numpy()
    contribution = (z[first[alike]] * z[second[alike]]).mean(axis=0) * np.sign(correlations[alike].sum())
    order = np.argsort(-contribution, kind="stable")
    removed, sums, products = 0, x.sum(axis=0), x.T @ x
    while len(x) - removed > max(fewest, 5 * x.shape[1]):
        covariance = products - np.outer(sums, sums) / (len(x) - removed)
        bound = _MOST_CORRELATION**2 * covariance[first, first] * covariance[second, second]
        if (covariance[first, second] ** 2 <= bound).all():
            break
        gene = x[order[removed]]
        removed, sums, products = removed + 1, sums - gene, products - np.outer(gene, gene)
    return modest.iloc[np.sort(order[removed:])]
