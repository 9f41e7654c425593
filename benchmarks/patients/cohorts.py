"""The real cohorts, as cases for the benchmark engine."""

from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from cellparts.core.benchmark.engine import Case
from cellparts.core.model import Samples

from ..data import cohort, data_file, data_table
from ..harness import real_data

MAIN = ("tumours_breast", "tumours_kidney", "tumours_colon", "cohort_lung")
BLOOD = ("cohort_blood_arthritis", "cohort_blood_headneck")
RNA_TISSUES = {"tumours_ovarian": "ovary", "tumours_lung": "lung"}


@dataclass(frozen=True, eq=False)
class Patients:
    """Samples, with ``purity`` and ``dna_share`` where those were measured. Both are 0 for a normal."""

    name: str
    samples: Samples
    truth: pd.DataFrame

    @property
    def case(self) -> Case:
        """The cohort as the engine takes it."""
        return Case(samples=self.samples, truth=self.truth[["purity"]].set_axis(["Tumour"], axis=1))

    def take(self, names: pd.Index, name: str) -> "Patients":
        """A part of the cohort."""
        return Patients(name, self.samples.take(names), self.truth.loc[names])

    def normals(self) -> "Patients":
        """The normal samples alone."""
        return self.take(self.truth.index[self.truth["purity"] == 0], f"{self.name}, normals alone")

    def tumours(self) -> "Patients":
        """The cohort without its normals."""
        return self.take(self.truth.index[self.truth["purity"] != 0], f"{self.name}, tumours alone")

    def with_normals_named(self) -> "Patients":
        """The cohort with a sheet that says which samples are normal."""
        sheet = pd.DataFrame({"group": (self.truth["purity"] == 0).map({True: "normal", False: "tumour"})})
        return replace(self, samples=replace(self.samples, sheet=sheet))


@cache
def load(name: str, modality: str = "methylation") -> Patients:
    """A cohort under meaningless names and with no sheet, since a TCGA barcode tells which are normal.

    One without a table of purity is free of tumour.
    """
    folder = f"{modality}/{name}"
    samples = cohort(folder)
    given = samples.values.columns
    truth = pd.DataFrame({"purity": 0.0}, given)
    if data_file(folder, "purity.csv").exists():
        truth = data_table(folder, "purity.csv").reindex(given)
    names = pd.Index([f"S{number:03}" for number in range(len(given))])
    samples = replace(samples, values=samples.values.set_axis(names, axis=1), sheet=pd.DataFrame())
    return Patients(name, samples, truth.reindex(columns=["purity", "dna_share"]).set_axis(names))


def with_purity(modality: str) -> list[str]:
    """The names of the cohorts whose purity was measured."""
    return sorted(path.parent.name for path in (real_data() / "data" / modality).glob("*/purity.csv"))
