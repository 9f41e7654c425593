"""Simulated cohorts in the forms that laboratories hand over. Each writer takes a number of samples."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.io.arrays.manifests import catalogue_manifest
from cellparts.core.io.arrays.sesame import probe_places
from cellparts.core.io.catalogue import fetched_files

from .data import cohort
from .harness import write_tsv
from .raw_files import simulated_scans, write_pair


def _resampled(folder: str, samples: int) -> pd.DataFrame:
    values = cohort(folder).values.sample(samples, axis=1, replace=True, random_state=0)
    return values.set_axis([f"S{number}" for number in range(samples)], axis=1)


def _counts(samples: int) -> pd.DataFrame:
    expression = _resampled("rna/tumours_lung", samples)
    expected = 2e7 * expression / expression.sum()
    return pd.DataFrame(np.random.default_rng(0).poisson(expected), expected.index, expected.columns)


def _zipped(folder: Path) -> Path:
    with zipfile.ZipFile(
        path := folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for file in sorted(folder.rglob("*.*")):
            zipped.write(file)
    return path


def _written(table: pd.DataFrame, path: Path, *, header: bool = True) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_tsv(table.round(4).reset_index(), path, header=header)
    return path


def tumour_betas(samples: int) -> Path:
    """Noisy copies of the kidney samples, as text."""
    betas = _resampled("methylation/tumours_kidney", samples)
    betas += np.random.default_rng(0).normal(0, 0.02, betas.shape)
    return _written(betas.clip(0, 1), Path(f"betas-{samples}.tsv"))


def tumour_counts(samples: int) -> Path:
    """Reads drawn from the lung samples, as text."""
    return _written(_counts(samples), Path(f"counts-{samples}.tsv"))


def salmon_results(samples: int) -> Path:
    """The same reads as a zip of Salmon's folders."""
    folder = Path(f"salmon-{samples}")
    for name, reads in _counts(samples).items():
        table = {"Length": 2000, "EffectiveLength": 1800, "TPM": 1e6 * reads / reads.sum(), "NumReads": reads}
        _written(pd.DataFrame(table).rename_axis("Name"), folder / str(name) / "quant.genes.sf")
    return _zipped(folder)


def idat_pairs(samples: int) -> Path:
    """The kidney samples as a zip of whole 450K pairs."""
    cellparts.fetch("manifest-450k")
    manifest, folder = catalogue_manifest("450K"), Path(f"scans-{samples}")
    for number, (_, betas) in enumerate(_resampled("methylation/tumours_kidney", samples).items(), 1):
        write_pair(folder, f"{number}_R01C01", simulated_scans(manifest, number, betas))
    return _zipped(folder)


def coverage_files(samples: int) -> Path:
    """A zip of Bismark coverage files, each with 30 reads at every probe of the 450K array."""
    cellparts.fetch("probe-positions")
    places = probe_places(fetched_files("probe-positions")[0]).sort_values(["chromosome", "position"])
    folder, random = Path(f"coverage-{samples}"), np.random.default_rng(0)
    for name, betas in _resampled("methylation/tumours_kidney", samples).items():
        methylated = random.binomial(30, betas.reindex(places["probe"]).fillna(0.5))
        table = places[["chromosome", "position"]].assign(
            end=places["position"], percent=methylated / 0.3, m=methylated, u=30 - methylated
        )
        _written(table.set_index("chromosome"), folder / f"{name}.bismark.cov", header=False)
    return _zipped(folder)
