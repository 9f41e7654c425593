"""The simulated ovarian study: a reference, a cohort with its truth, and paired expression.

Nothing here was measured in a person. Every call gives the same data, in tables of the caller's own.
"""

from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np
import pandas as pd

from ..model import Array, Reference, Samples
from . import genes, methylome
from .methylome import CELL_TYPES, EPITHELIUM, FIBROBLAST, IMMUNE, PROBES, TUMOUR

Data = TypeVar("Data", bound=Samples)

_NOTES = ("Simulated data: no profile comes from a real person or cell line.",)
_SORTED_IN_B = tuple(name for name in IMMUNE if name != "Eosinophils")
# One laboratory each: its set, its number of donors, and the cell types taken from every one of them.
_STUDIES = (
    ("A", 11, (EPITHELIUM,)),
    ("A", 7, (FIBROBLAST,)),
    ("A", 6, IMMUNE),
    ("B", 8, (EPITHELIUM,)),
    ("B", 12, (FIBROBLAST,)),
    ("B", 8, _SORTED_IN_B),
    ("B", 6, _SORTED_IN_B),
    ("C", 43, (TUMOUR,)),
    ("D", 22, (TUMOUR,)),
    ("D", 18, (TUMOUR,)),
)
_CLINIC = len(_STUDIES)
"""The cohort's laboratory, which made none of the reference."""

_GROUPS = pd.DataFrame(
    [
        ("Benign", 11, 0.0, 0.0, 0.07, 48, 0.0005),
        ("Borderline", 8, 0.03, 0.40, 0.11, 51, 0.002),
        ("HGSOC", 37, 0.17, 0.88, 0.17, 64, 0.022),
        ("OC-other", 8, 0.12, 0.75, 0.14, 59, 0.012),
        ("Not-OC", 8, 0.05, 0.60, 0.22, 66, 0.018),
    ],
    columns=["group", "samples", "least_tumour", "most_tumour", "immune", "age", "monthly_hazard"],
).set_index("group")
_SAMPLED_TWICE = 6
_IMMUNE_BALANCE = (1.2, 2.0, 2.4, 1.0, 3.5, 1.6, 0.4)


def ovarian_reference() -> Reference:
    """247 purified profiles of ten cell types. The sheet's ``set`` column names the sets A–D."""
    return _own_copy(_reference())


def ovarian_cohort() -> tuple[Samples, pd.DataFrame]:
    """The betas of 72 biopsies from 66 people who are not in the reference, and their true composition.

    The sheet has ``group``, ``malignant``, ``exposure``, ``patient``, ``age``, ``batch``,
    ``survival_months`` and ``event``. Exposure changes the probes of ``genes.planted_differences``;
    among cancers, a larger immune share lengthens survival.
    """
    betas, _, truth = _cohort()
    return _own_copy(betas), truth.copy(deep=False)


def ovarian_expression() -> Samples:
    """The same 72 biopsies, sequenced. All cells hold equal mRNA, so the cohort's truth holds here too."""
    return _own_copy(_cohort()[1])


def ovarian_rna_reference() -> Reference:
    """Expression of each of the ten cell types in eight further people."""
    rng = np.random.default_rng(12)
    donors = [f"sim-rna-donor-{number}" for number in range(1, 9)]
    sheet = pd.DataFrame(
        [(name, donor) for name in CELL_TYPES for donor in donors], columns=["cell_type", "donor"]
    )
    sheet.index = [f"sim-rna-{number:02}" for number in range(1, len(sheet) + 1)]
    shares = np.vstack([genes.transcripts(name, np.zeros(len(donors)), rng) for name in CELL_TYPES])
    return Reference(
        values=pd.DataFrame(genes.sequence(shares, rng).T.round(1), genes.GENES, sheet.index),
        modality="rna",
        rna_unit="tpm",
        sheet=sheet.assign(source="simulated sequencing"),
        name="ovary-sim-rna",
        tissue="ovary",
        simulated=True,
        notes=_NOTES,
    )


def ovarian_pairs(number: int, *, seed: int = 0) -> tuple[Samples, Samples, pd.DataFrame]:
    """Betas, expression and true composition of any number of further biopsies, like the cohort's."""
    rng = np.random.default_rng([13, seed])
    groups = rng.choice(_GROUPS.index, number, p=_GROUPS["samples"] / _GROUPS["samples"].sum())
    names = [f"sim-pair-{seed}-{index:03}" for index in range(1, number + 1)]
    sheet = pd.DataFrame(
        {"group": groups, "patient": names, "exposure": "unexposed", "batch": "run 1"}, names
    )
    truth = _compositions(sheet["group"], rng)
    return (*_biopsies(sheet, truth, rng), truth)


@cache
def _reference() -> Reference:
    rng = np.random.default_rng(10)
    blocks, rows = [], []
    for laboratory, (letter, number, cell_types) in enumerate(_STUDIES):
        donors, source = methylome.people(number, rng), f"simulated study {laboratory + 1}"
        for name in cell_types:
            levels = methylome.sorted_cells(name, donors, laboratory, rng)
            blocks.append(methylome.measure(levels, laboratory, rng))
            rows += [(name, source, f"sim-donor-{laboratory + 1}-{n + 1}", letter) for n in range(number)]
    names = [f"sim-ref-{number:03}" for number in range(1, len(rows) + 1)]
    return Reference(
        values=pd.DataFrame(np.vstack(blocks).T.astype(float).round(3), PROBES, names),
        modality="methylation",
        sheet=pd.DataFrame(rows, names, ["cell_type", "source", "donor", "set"]),
        name="ovary-sim",
        tissue="ovary",
        simulated=True,
        notes=_NOTES,
    )


@cache
def _cohort() -> tuple[Samples, Samples, pd.DataFrame]:
    rng = np.random.default_rng(11)
    group = pd.Series(_GROUPS.index.repeat(_GROUPS["samples"]))
    group.index = [f"sim-{number:02}" for number in range(1, len(group) + 1)]
    second = group.index.isin(group.index[group == "HGSOC"][1 : 2 * _SAMPLED_TWICE : 2])
    person = np.cumsum(~second) - 1
    truth = _compositions(group, rng)
    immune = truth[list(IMMUNE)].sum(axis=1).groupby(person).mean().to_numpy()
    sheet = _patients(group[~second], immune, rng).iloc[person].set_axis(group.index)
    sheet.insert(5, "batch", rng.permutation([f"run {n % 3 + 1}" for n in range(len(sheet))]))
    return (*_biopsies(sheet.astype(str), truth, rng), truth)


def _patients(group: pd.Series, immune: Array, rng: np.random.Generator) -> pd.DataFrame:
    usual, number = _GROUPS.loc[group], len(group)
    malignant = ~group.isin(["Benign", "Borderline"]).to_numpy()
    hazard = usual["monthly_hazard"].to_numpy() * np.exp(-10 * (immune - 0.17) * malignant)
    death, last_visit = rng.exponential(1 / hazard), rng.uniform(36, 96, number)
    return pd.DataFrame(
        {
            "group": group.to_numpy(),
            "malignant": np.where(malignant, "yes", "no"),
            "exposure": np.where(np.arange(number) % 2, "exposed", "unexposed"),
            "patient": [f"sim-patient-{n:02}" for n in range(1, number + 1)],
            "age": rng.normal(usual["age"], 9).round().astype(int),
            "survival_months": np.ceil(10 * np.minimum(death, last_visit)) / 10,
            "event": (death < last_visit).astype(int),
        }
    )


def _compositions(group: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    usual, number = _GROUPS.loc[group], len(group)
    tumour = rng.uniform(usual["least_tumour"], usual["most_tumour"])
    # Immune cells take a part of what the tumour leaves, and are then scaled to their group's stated mean.
    part = (usual["immune"] / (1 - (usual["least_tumour"] + usual["most_tumour"]) / 2)).to_numpy()
    immune = (1 - tumour) * rng.beta(12 * part, 12 * (1 - part))
    scale = (
        usual["immune"].to_numpy() / pd.Series(immune).groupby(group.to_numpy()).transform("mean").to_numpy()
    )
    immune = np.minimum(scale * immune, 0.9 * (1 - tumour))
    tissue = (1 - tumour - immune)[:, None] * rng.dirichlet([2.5, 3.5], number)
    shares = np.column_stack([tumour, tissue, immune[:, None] * rng.dirichlet(_IMMUNE_BALANCE, number)])
    return pd.DataFrame(shares, group.index.rename("sample"), list(CELL_TYPES))


def _biopsies(sheet: pd.DataFrame, truth: pd.DataFrame, rng: np.random.Generator) -> tuple[Samples, Samples]:
    """Mix each patient's own cells, and measure the mixture both ways."""
    person, patients = pd.factorize(sheet["patient"])
    exposed = (sheet["exposure"] == "exposed").groupby(person).first().to_numpy(float)
    planted = genes.planted_differences()
    donors = methylome.people(len(patients), rng)
    levels = np.zeros((len(sheet), len(PROBES)), np.float32)
    shares = np.zeros((len(sheet), len(genes.GENES)))
    for name, share in truth.items():
        own = methylome.cells(name, donors, _CLINIC, rng)
        changes = planted["change"][planted["cell_type"] == name]
        own[:, PROBES.get_indexer(changes.index)] += np.outer(exposed, changes)
        levels += share.to_numpy(np.float32)[:, None] * own.clip(0, 1, out=own)[person]
        shares += share.to_numpy()[:, None] * genes.transcripts(name, exposed, rng)[person]
    batch, batches = pd.factorize(sheet["batch"])
    drift = 0.01 * methylome.people(len(batches), rng)[batch]
    betas = methylome.measure((levels + drift).clip(0, 1), _CLINIC, rng)
    methylation = Samples(
        values=pd.DataFrame(betas.T.astype(float).round(3), PROBES, sheet.index),
        modality="methylation",
        sheet=sheet,
        name="simulated ovarian cohort",
        simulated=True,
        notes=_NOTES,
    )
    expression = pd.DataFrame(genes.sequence(shares, rng).T.round(1), genes.GENES, sheet.index)
    return methylation, replace(methylation, values=expression, modality="rna", rna_unit="tpm")


def _own_copy(data: Data) -> Data:
    """A copy-on-write view, so that no caller can change what the next one gets."""
    return replace(data, values=data.values.copy(deep=False))
