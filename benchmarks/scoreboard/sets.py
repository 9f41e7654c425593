"""The data sets as trials: what a panel may be built from, samples it has not seen, their truth."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import cellparts
from cellparts import Cells, Reference, Samples
from cellparts.core.panels.rna import embedded_cells
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.donors import Data, DonorSplit, donor_folds, hold_out, in_turn, split_donors
from cellparts.core.simulate.mixtures import mix
from cellparts.core.simulate.ovarian import ovarian_reference
from cellparts.core.simulate.pseudobulk import pseudobulks

from ..data import ARRAY_TYPES, cell_labels, cohort, data_table, values_file
from .split import EVERY, REPORTING_STUDIES, STUDY_GAP

Source = Reference | Cells | str

MIXTURES = 40
"""For each fold of held-out individuals."""
FOLDS = 3
_FEWEST_CELLS = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One panel source and the samples to score it on.

    Attributes:
        source: profiles or cells to build panels from, or the name of a published panel.
        pool: the held-out individuals that the samples were mixed from, if they were mixed here.
        partial: the truth covers only some of the sample, so both sides are rescaled to these types.
        reference_name: names the reference, where a set is scored on several.
    """

    source: Source
    samples: Samples
    truth: pd.DataFrame
    pool: Reference | Cells | None = None
    partial: bool = False
    reference_name: str = ""


def mixed(source: Source, pool: Reference | Cells, truth: pd.DataFrame, seed: int) -> Trial:
    """Mixtures in which, as in a patient, each cell type comes from one individual of the pool."""
    truth = truth.set_axis([f"mix{seed}_{number}" for number in range(len(truth))])
    if isinstance(pool, Reference):
        noise = 0.01 if pool.modality == "methylation" else 0.0
        samples = mix(pool, truth, noise=noise, seed=seed).samples()
        return Trial(source=source, samples=samples, truth=truth, pool=pool)
    random = np.random.default_rng(seed)
    groups = pool.sheet.groupby(["cell_type", "donor"]).groups
    choices = []
    for name in truth:
        own = [cells for (label, _), cells in groups.items() if label == name]
        choices.append([cells for cells in own if len(cells) >= _FEWEST_CELLS] or [np.concatenate(own)])
    parts = []
    for row in range(len(truth)):
        patient = pool.take(np.concatenate([own[random.integers(len(own))] for own in choices]))
        parts.append(pseudobulks(patient, truth.iloc[[row]], cells_each=1000, seed=random))
    samples = replace(parts[0].samples, values=pd.concat([part.samples.values for part in parts], axis=1))
    return Trial(source=source, samples=samples, truth=pd.concat([part.mrna for part in parts]), pool=pool)


def _held_out(split: DonorSplit, seed: int, number: int = MIXTURES) -> Trial:
    pool = split.held_out
    return mixed(split.training, pool, compositions(sorted(pool.labels.unique()), number, seed=seed), seed)


def _folds(data: Data) -> Iterator[Trial]:
    splits = donor_folds(data, data.labels, in_turn, FOLDS)
    return (_held_out(split, seed) for seed, split in enumerate(splits))


def _profiles(folder: str, labels: pd.Series, donors: pd.Series | None = None) -> Reference:
    sheet = pd.DataFrame({"cell_type": labels} | ({} if donors is None else {"donor": donors}))
    values = data_table(folder, "betas.csv.gz")[labels.index]
    return Reference(values=values, modality="methylation", sheet=sheet, name=folder)


def _measured(folder: str, source: Source, truth: pd.DataFrame | None = None) -> Trial:
    truth = data_table(folder, "truth.csv") if truth is None else truth
    samples = cohort(folder).take(truth.index)
    return Trial(source=source, samples=samples, truth=truth, partial=folder.startswith("rna/bulk"))


def _carcinoma() -> tuple[Reference, pd.Series]:
    names = {"cancer_ep": "Tumour", "normal_ep": "Epithelium", "stromal": "Fibroblast", "immune": "Immune"}
    labels = data_table("methylation/cells_carcinoma", "samples.csv")["group"].map(names).sort_index()
    reports = (labels.groupby(labels).cumcount() % EVERY == EVERY - 1) & (labels != "Epithelium")
    return _profiles("methylation/cells_carcinoma", labels), reports


def _carcinoma_a() -> Reference:
    data, reports = _carcinoma()
    return data.take(reports.index[~reports])


def _carcinoma_b() -> Iterator[Trial]:
    data, reports = _carcinoma()
    for number, name in enumerate(data.labels.index[data.labels == "Epithelium"]):
        yield _held_out(hold_out(data, reports | (reports.index == name)), seed=number)


def _tissues(*, reporting: bool) -> Iterator[Trial]:
    labels = data_table("methylation/cells_tissues", "samples.csv")["group"]
    accessions = labels.index.to_series().str.extract(r"(\d+)")[0].astype(int).sort_values()
    study = (accessions.diff() > STUDY_GAP).cumsum()
    labels = labels[study.index[study.isin(REPORTING_STUDIES) == reporting]]
    labels = labels[labels.map(study[labels.index].groupby(labels).nunique()) > 1]
    data = _profiles("methylation/cells_tissues", labels, study[labels.index].astype(str))
    for trial in _folds(replace(data, sheet=data.sheet.assign(source=data.sheet["donor"]))):
        # The study is a source. As in a user's own label sheet, each profile then counts as a donor.
        assert isinstance(trial.source, Reference) and trial.pool is not None
        source = replace(trial.source, sheet=trial.source.sheet[["cell_type"]])
        shared = sorted(set(source.labels) & set(trial.pool.labels))
        yield mixed(
            source, trial.pool, compositions(shared, MIXTURES, seed=len(source.labels)), len(source.labels)
        )


def _blood(names: dict[str, str]) -> Reference:
    labels = data_table("methylation/cells_blood", "samples.csv")["group"]
    labels = labels[labels != "whole_blood_control"].replace(names)
    return _profiles("methylation/cells_blood", labels[labels != "PanT"])


def _titration() -> Iterator[Trial]:
    truth = data_table("methylation/mix_tumour_titration", "truth.csv").set_axis(["Immune", "Tumour"], axis=1)
    yield _measured("methylation/mix_tumour_titration", _carcinoma_a(), truth)


def _centroids_on(profiles: str, panel: str) -> Iterator[Trial]:
    centroids = cellparts.load_panel(profiles).centroids
    sheet = pd.DataFrame({"cell_type": centroids.columns}, centroids.columns)
    pool = Reference(values=centroids, modality="methylation", sheet=sheet, name=profiles)
    yield mixed(panel, pool, compositions(list(centroids), MIXTURES), 0)


@cache
def _cells(folder: str) -> Cells:
    counts, sheet = data_table(folder, "expression.csv.gz"), cell_labels(folder)
    if "lung" in folder:
        sheet = sheet.assign(cell_type=sheet["cell_type"].str.replace("_", " "))
    matrix = csr_array(counts[sheet.index].to_numpy(np.float32).T)
    return Cells(counts=matrix, genes=counts.index, sheet=sheet[["cell_type", "donor"]], name=folder)


def _lung() -> tuple[Cells, pd.Series]:
    cells = _cells("rna/sc_lung_tumour")
    patients = sorted(cells.sheet["donor"].unique())
    return cells, cells.sheet["donor"].isin(patients[EVERY - 1 :: EVERY])


def _lung_a() -> Cells:
    cells, reports = _lung()
    return cells.take(reports.index[~reports])


def _bulk(folder: str, columns: list[str] | None = None) -> Iterator[Trial]:
    """Blood RNA against a published signature, and against two other laboratories' single cells."""
    truth = data_table(folder, "truth.csv")
    truth = truth.drop(columns="Other", errors="ignore") if columns is None else truth[columns].dropna()
    sources: dict[str, Cells | str] = {
        "TIL10": "til10",
        "Hao": embedded_cells("pbmc"),
        "Kang": _cells("rna/sc_pbmc_donors"),
    }
    for label, source in sources.items():
        yield replace(_measured(folder, source, truth), reference_name=label)


def _melanoma() -> Iterator[Trial]:
    truth = data_table("rna/bulk_melanoma", "truth.csv").drop(columns="other cell")
    yield _measured("rna/bulk_melanoma", _lung_a(), truth)


def _pure_and_mixed(folder: str) -> Iterator[Trial]:
    sheet, truth = data_table(folder, "samples.csv"), data_table(folder, "truth.csv")
    pure = sheet["group"] == "pure"
    samples = cellparts.read_samples(values_file(folder), modality="rna")
    fields = vars(samples.take(sheet.index[pure])) | {"sheet": sheet.loc[pure, ["cell_type"]]}
    truth = truth.loc[~pure, sheet["cell_type"].dropna().unique()]
    rescaled = truth.sum(axis=1).min() < 0.9
    yield Trial(source=Reference(**fields), samples=samples.take(truth.index), truth=truth, partial=rescaled)


SETS: dict[str, Callable[[], Iterable[Trial]]] = {
    "carcinoma-a": lambda: _folds(_carcinoma_a()),
    "tissues-a": partial(_tissues, reporting=False),
    "blood-cells": lambda: _folds(_blood({})),
    "titration": _titration,
    "blood-450k-on-epic": partial(_centroids_on, "blood-450k", "blood-epic"),
    "lung-a": lambda: _folds(_lung_a()),
    "pbmc-cells": lambda: _folds(_cells("rna/sc_pbmc_donors")),
    "finotello": partial(_bulk, "rna/bulk_pbmc_finotello"),
    "carcinoma-b": _carcinoma_b,
    "tissues-b": partial(_tissues, reporting=True),
    "blood-mixtures": lambda: [
        _measured("methylation/mix_blood", _blood(dict.fromkeys(["CD4T", "CD8T", "PanT"], "T")))
    ],
    "blood-epic-on-450k": partial(_centroids_on, "blood-epic", "blood-450k"),
    "lung-b": lambda: [_held_out(hold_out(*_lung()), seed=0, number=FOLDS * MIXTURES)],
    "hoek": partial(_bulk, "rna/bulk_pbmc_hoek"),
    "blood-array": partial(_bulk, "rna/bulk_blood_array", ARRAY_TYPES),
    "melanoma": _melanoma,
    "rat": partial(_pure_and_mixed, "rna/mix_rat_tissues"),
    "tumour-lines": partial(_pure_and_mixed, "rna/mix_tumour_lines"),
    "ovary-sim": lambda: [_held_out(split_donors(ovarian_reference()), seed=0, number=FOLDS * MIXTURES)],
}


def by_reference(name: str) -> Iterator[tuple[str, list[Trial]]]:
    """A set's trials, under the name of each reference that it is scored on: "" if it has only one."""
    for reference, trials in groupby(SETS[name](), key=lambda trial: trial.reference_name):
        yield reference, list(trials)
