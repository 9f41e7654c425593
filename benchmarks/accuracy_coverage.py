"""How the error of a composition grows as sequencing coverage falls: python -m benchmarks.accuracy_coverage

Reads are simulated from real array betas, so this shows sampling noise alone, and no difference between
the two assays. The error is the distance from the array's own estimate.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.io.catalogue import fetched_files
from cellparts.core.io.raw import MIN_READS
from cellparts.core.model import Panel, Samples
from cellparts.core.prepare.quality import typical_reads

from .data import sorted_blood, values_file

DEPTHS = ((60, MIN_READS), (30, MIN_READS), (15, MIN_READS), (8, MIN_READS), (4, 1), (1, 1))
"""Mean reads at a CpG, and the least that are accepted."""
_EVENNESS = 8
"""The shape of the gamma distribution of depth between CpGs: a spread of about 35% around the mean."""


def sequenced(samples: Samples, depth: float, min_reads: int) -> Samples:
    """The cohort as if each CpG had been read about ``depth`` times."""
    random, betas = np.random.default_rng(0), samples.values
    reads = random.poisson(random.gamma(_EVENNESS, depth / _EVENNESS, betas.shape))
    methylated = random.binomial(reads, betas.fillna(0).clip(0, 1))
    measured = (reads >= min_reads) & betas.notna().to_numpy()
    values = pd.DataFrame(methylated / np.maximum(reads, 1), betas.index, betas.columns).where(measured)
    typical = [typical_reads(column[kept]) for column, kept in zip(reads.T, measured.T, strict=True)]
    quality = pd.DataFrame({"reads": typical, "probes_measured": measured.sum(axis=0)}, betas.columns)
    return replace(samples, values=values, quality=quality)


def errors(samples: Samples, panel: Panel) -> pd.DataFrame:
    """By depth: each sample's worst cell type, in percentage points, and the verdicts."""
    on_array, rows = cellparts.deconvolve(samples, panel).fractions, {}
    for depth, min_reads in DEPTHS:
        thinned = sequenced(samples, depth, min_reads)
        result = cellparts.deconvolve(thinned, panel)
        worst = 100 * (result.fractions - on_array).abs().max(axis=1)
        verdicts = result.diagnostics["verdict"]
        rows[depth] = {
            "reads at markers": (thinned.quality["reads"] * result.diagnostics["markers"]).median(),
            "median error": worst.median(),
            "90th percentile": worst.quantile(0.9),
            **{verdict: (verdicts == verdict).sum() for verdict in ("ok", "check", "unreliable")},
        }
    return pd.DataFrame(rows).T.rename_axis("depth")


def main() -> None:
    for name in ("example-bloods", "epidish-blood"):
        cellparts.fetch(name)
    cells = sorted_blood()
    centroids = cells.values.T.groupby(cells.labels).mean().T.dropna()
    cohorts = {
        "50 whole bloods": (fetched_files("example-bloods"), "epidish-blood"),
        "184 whole bloods": (values_file("methylation/cohort_blood_headneck"), centroids),
        "21 kidney tumours and normals": (values_file("methylation/tumours_kidney"), "tumour"),
    }
    for title, (files, panel) in cohorts.items():
        print(f"\n{title}")
        print(errors(cellparts.read_samples(files), cellparts.load_panel(panel)).round(1).to_string())


if __name__ == "__main__":
    main()
