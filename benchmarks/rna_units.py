"""``python -m benchmarks.rna_units [COUNTS ...]``: whether each unit of expression is read rightly.

Every cohort is written in every unit, whole and cut to a few thousand genes, exact and rounded. A table is
misread if its shares on til10 differ by over 3 points from those with its unit stated. Further files of
read counts can be named. The limits were set on the cohorts marked "tuning".
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cellparts
from cellparts import ChoiceError, InputError
from cellparts.core.io.gene_tables import gene_tables
from cellparts.core.io.upload import Upload
from cellparts.core.panels.instaprism import read_states
from cellparts.core.pipeline.expression import AGREEMENT
from cellparts.core.prepare.expression import per_kilobase, per_million

from .data import data_file
from .harness import markdown, real_data

SAMPLES, FEW_GENES, DEPTH = 4, 3000, 20
Form = tuple[str, str, pd.DataFrame]
"""What a table is called, the scale that states it, and its values."""


def _read(path: Path) -> pd.DataFrame:
    values = cellparts.read_samples(path).values
    return values.iloc[:, :: max(1, values.shape[1] // SAMPLES)].iloc[:, :SAMPLES].fillna(0).astype(float)


def _reads_of(tpm: pd.DataFrame) -> pd.DataFrame:
    """Simulated read counts, of the genes whose length is known."""
    expected = per_million(tpm.mul(gene_tables().lengths.reindex(tpm.index), axis=0).dropna()) * DEPTH
    return pd.DataFrame(np.random.default_rng(0).poisson(expected), expected.index, tpm.columns, float)


def sequencing_forms(reads: pd.DataFrame, tpm: pd.DataFrame | None = None) -> Iterator[Form]:
    cpm = per_million(reads)
    fpkm = per_kilobase(cpm, gene_tables())
    tpm = per_million(fpkm) if tpm is None else tpm
    filtered = cpm[cpm.mean(axis=1) > 1]
    linear = [("counts", reads), ("cpm", cpm), ("filtered cpm", filtered), ("tpm", tpm), ("fpkm", fpkm)]
    for name, values in linear:
        unit = name.removeprefix("filtered ")
        yield name, unit, values
        yield f"log2 {name}", f"log2-{unit}", np.log2(values + 1)
    yield "ln tpm", "ln-tpm", np.log1p(tpm)
    yield "log10 fpkm", "log10-fpkm", np.log10(fpkm + 1)
    yield "voom", "log2-cpm", np.log2((reads + 0.5) / reads.sum() * 1e6).loc[filtered.index]
    q = 0.08 * reads / (reads.sum() / reads.sum().mean())
    yield "vst", "vst", np.log2((4 + 2 * q + 2 * np.sqrt(q * (4 + q))) / 0.32)


def cohorts(further: list[str]) -> Iterator[tuple[str, str, list[Form]]]:
    for name, file in (("bulk_pbmc_finotello", "counts"), ("tumours_lung", "expression")):
        yield "tuning", name, list(sequencing_forms(_read(data_file(f"rna/{name}", f"{file}.csv.gz"))))
    for name in ("bulk_pbmc_hoek", "bulk_melanoma"):
        tpm = _read(data_file(f"rna/{name}", "expression.csv.gz"))
        yield "tuning", name, list(sequencing_forms(_reads_of(tpm), tpm))
    for name in ("bulk_blood_array", "tumours_ovarian"):
        values = _read(data_file(f"rna/{name}", "expression.csv.gz"))
        yield "tuning", name, [("array", "array", values), ("log2 array", "array", np.log2(values))]
    for path in sorted((real_data() / "upstream").rglob("*_refPhi.RDS")):
        profiles = read_states(Upload(path.name, path.read_bytes())).states
        shares = np.random.default_rng(0).dirichlet(np.ones(profiles.shape[1]), SAMPLES).T
        tpm = per_million(profiles @ shares).add_prefix("mixture ")
        yield (
            "reporting",
            f"{path.name.split('_')[0]} cells, mixed",
            list(sequencing_forms(_reads_of(tpm), tpm)),
        )
    for path in map(Path, further):
        yield "reporting", path.name, list(sequencing_forms(_read(path)))


def layouts(values: pd.DataFrame, markers: pd.Index) -> Iterator[tuple[str, pd.DataFrame]]:
    """The whole table and two cuts that keep the panel's markers, each to three precisions."""
    cuts = {
        "random genes": values.sample(FEW_GENES, random_state=0).index,
        "highest genes": values.mean(axis=1).nlargest(FEW_GENES).index,
    }
    tables = {name: values[values.index.isin(cut.union(markers))] for name, cut in cuts.items()}
    for name, table in {"whole": values, **tables}.items():
        yield name, table.round(4)
        if table.round(2).ne(table).any(axis=None):
            yield f"{name}, two decimals", table.round(2)
        if (coarse := table.round(1 if table.max(axis=None) < 30 else 0)).ne(table).any(axis=None):
            yield f"{name}, rounded", coarse


def outcome(values: pd.DataFrame, scale: str, panel: cellparts.Panel) -> tuple[str, str]:
    """What became of a table whose unit was not stated, and how it was read."""
    try:
        found = cellparts.deconvolve(values, panel)
    except ChoiceError:
        return "asked", ""
    except InputError as error:
        return "refused", str(error)
    assert found.samples is not None
    gap = (found.fractions - cellparts.deconvolve(values, panel, scale=scale).fractions).abs().max(axis=None)
    return "misread" if gap > AGREEMENT else "right", f"as {found.samples.scale}, by {gap:.2f}"


if __name__ == "__main__":
    til10 = cellparts.load_panel("til10")
    rows = pd.DataFrame(
        [
            (group, name, form, layout, *outcome(table, scale, til10))
            for group, name, forms in cohorts(sys.argv[1:])
            for form, scale, values in forms
            for layout, table in layouts(values, til10.features)
        ],
        columns=["Group", "Cohort", "Unit", "Layout", "Outcome", "Reading"],
    )
    print(markdown(pd.crosstab([rows["Group"], rows["Cohort"]], rows["Outcome"]).reset_index()), end="\n\n")
    print(markdown(rows[rows["Outcome"].isin(["misread", "refused"])]))
