"""EpiSCORE's weighted RPC: Huber regression on promoters, weighted by how well each was imputed."""

from functools import partial

import numpy as np
import pandas as pd

from ..kernels.huber import huber
from ..kernels.least_squares import Design
from ..model import Array, Fit, Method, Option, OverlapError, Problem
from ..model.samples import are_among
from ..panels.episcore import Promoters
from ._cohort import fit_cohort, shares

_FEWEST_GENES, _GENES_PER_TYPE = 10, 5
_LEAST_WEIGHT = 0.4
_LOOSE, _UNLIKE = 0.5, 0.2  # correlation of the promoters with their fit


def solve(problem: Problem) -> Fit:
    """The intercept is not weighted, as in the original. It is dropped, and the rest rescaled to one."""
    panel, samples = problem.panel, problem.samples
    promoters = Promoters.of(panel).promoters
    reference = panel.centroids.assign(weight=promoters["weight"]).groupby(promoters["gene"]).first()
    weights = reference.pop("weight")
    weights = weights[weights > _LEAST_WEIGHT] if problem.options["weighted"] else weights**0
    betas = promoter_betas(samples.values, promoters[promoters["gene"].isin(weights.index)])
    if len(betas) < _FEWEST_GENES:
        raise OverlapError(
            f"Too little overlap: {samples.name} has promoter probes for {len(betas)} of the {len(weights)} "
            f"genes of panel {panel.name}, and at least {_FEWEST_GENES} are needed. Use the unfiltered "
            "matrix of a 450K or EPIC array."
        )
    x, root = reference.loc[betas.index], np.sqrt(weights[betas.index].to_numpy())
    design = Design(np.column_stack([x.to_numpy() * root[:, None], np.ones(len(x))]))
    y = np.ascontiguousarray(betas.to_numpy(float).T)
    fractions = shares(fit_cohort(partial(_coefficients, design, root), y, problem.progress)[:, :-1])
    measured = betas.count().to_numpy()
    fractions[measured < _FEWEST_GENES] = np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = betas.corrwith(x @ pd.DataFrame(fractions.T, x.columns, betas.columns)).to_numpy()

    doubts, failures = dict[int, str](), dict[int, str]()
    for row in np.flatnonzero(measured < _GENES_PER_TYPE * x.shape[1]).tolist():
        doubts[row] = f"Only {measured[row]} promoters were measured, for {x.shape[1]} cell types."
    for row in np.flatnonzero(correlation < _LOOSE).tolist():
        finding = f"this sample (correlation {correlation[row]:.2f}). It may be another tissue."
        if correlation[row] < _UNLIKE:
            failures[row] = f"The panel does not describe {finding}"
        else:
            doubts[row] = f"The panel loosely describes {finding}"
    return Fit(
        fractions=fractions,
        statistics={"markers": measured, "coverage": measured / len(weights), "fit_r": correlation},
        doubts=doubts,
        failures=failures,
        notes=("EpiSCORE's profiles are imputed from the RNA of normal cells. It has no tumour type.",),
    )


def promoter_betas(betas: pd.DataFrame, promoters: pd.DataFrame) -> pd.DataFrame:
    """Genes × samples: the mean of a gene's upstream probes or, if the table has none, of its first exon's.

    One missing beta makes that gene missing in that sample.
    """
    held = promoters[are_among(promoters.index, betas.index)]
    held = held[held["upstream"] == held.groupby("gene")["upstream"].transform("max")]
    return betas.loc[held.index].astype(float).groupby(held["gene"]).mean(skipna=False)


def _coefficients(design: Design, root_weights: Array, y: Array) -> Array:
    return huber(design, y * root_weights, tolerance=1e-4, rounds=100)[0]


METHOD = Method(
    name="wrpc",
    title="Weighted robust regression (EpiSCORE)",
    summary="Cell types of a normal solid tissue, from promoter methylation imputed from single-cell RNA.",
    citation="Teschendorff et al. 2020",
    solve=solve,
    modalities=("methylation",),
    options=(
        Option("weighted", True, "Use only the well-imputed genes, weighted. Off uses all genes alike."),
    ),
    needs=(Promoters,),
    panel_kind="model",
    self_contained=True,
)
