"""InstaPrism: reads shared out among the cell states of a single-cell reference."""

import numpy as np
import pandas as pd

from ..model import Array, Fit, Method, Option, Problem
from ..model.messages import listing
from ..model.method import said_of
from ..panels.rna_tables import CellStates
from ..tumour.rna.blocks import column_blocks
from ..tumour.rna.portions import by_states
from ..tumour.rna.prism import Prism, fit_prism

_UNSETTLED = 0.01
_ENOUGH_GENES = 1000
_LOOSE, _UNLIKE = 0.5, 0.3  # correlation of the logs, as for other RNA panels


def solve(problem: Problem) -> Fit:
    """The fractions are shares of reads. Nothing corrects them for the RNA in a cell."""
    prism = fit_prism(problem.samples, problem.panel, problem.options, problem.progress)
    blocks = column_blocks(prism.shares.shape[1])
    measured, correlation = np.hstack([_agreement(prism.first or prism, columns) for columns in blocks])
    unsettled = prism.by_type(np.abs(prism.shares - prism.before)).max(axis=1) > _UNSETTLED
    doubts = said_of(unsettled, "The fit was still moving after its last round. Raise the option rounds.")
    for row in np.flatnonzero(measured < _ENOUGH_GENES):
        doubts[int(row)] = f"Only {measured[row]:,.0f} of the reference's genes were measured."
    for row in np.flatnonzero(correlation < _LOOSE):
        doubts[int(row)] = (
            f"The reference describes this sample only loosely (correlation {correlation[row]:.2f})."
        )
    unlike = "No mixture of the reference's cells resembles this sample. Check the values and their scale."
    notes = [
        "These are shares of reads, not of cells. Tumour cells hold more RNA than most, so they read high."
    ]
    if len(prism.dominant):
        notes.append(f"Left out {listing(prism.dominant)}: each holds over 1% of the reads in many samples.")
    return Fit(
        fractions=prism.by_type(prism.shares)[problem.panel.cell_types].to_numpy(),
        unit="mrna",
        statistics={
            "markers": measured.astype(int),
            "coverage": measured / len(CellStates.of(problem.panel).states),
            "fit_r": correlation,
        },
        doubts=doubts,
        failures=said_of(~(correlation >= _UNLIKE), unlike),
        notes=tuple(notes),
    )


def _agreement(prism: Prism, columns: slice) -> Array:
    """Two rows: each sample's number of genes, and the correlation of its logs with those of its fit."""
    reads = prism.reads(columns)
    with np.errstate(invalid="ignore", divide="ignore"):
        tables = reads / np.nansum(reads, axis=0), prism.profiles @ prism.shares[:, columns]
        seen, fitted = (pd.DataFrame(np.log1p(1e6 * table)) for table in tables)
        return np.array([seen.count(), seen.corrwith(fitted).where(seen.max() > seen.min())])


METHOD = Method(
    name="prism",
    title="InstaPrism",
    summary="Shares out each gene's reads among single-cell states, so that each sample's tumour may differ.",
    citation="Hu and Chikina 2024",
    solve=solve,
    modalities=("rna",),
    options=(
        Option(
            "rounds",
            0,
            "Rounds of the fit. 0 means two for each state, and at least 100.",
            bounds=(0, 100_000),
        ),
        Option("second_round", False, "Fit again with profiles learned from the cohort."),
        Option(
            "malignant",
            "",
            "The type that the second round learns for each sample, or none. By default, the tumour.",
        ),
        Option("exempt", "", "Types that keep the reference's states in the second round, joined by commas."),
    ),
    needs=(CellStates,),
    self_contained=True,
    gene_portions=by_states,
)
