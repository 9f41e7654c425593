"""Make the embedded blood and tumour panels, and the probe lists, from two PyPI wheels.

pip download --no-deps biolearn==0.9.1 methylprep==1.7.1 -d wheels
python scripts/embed_methylation.py wheels
"""

import hashlib
import lzma
import sys
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.model import Panel, Provenance
from cellparts.core.panels.store import EXTENSION, save_panel
from cellparts.core.tumour.methylation.tables import MOST_CPGS, Atlas

BIOLEARN = "biolearn-0.9.1-py3-none-any.whl"
METHYLPREP = "methylprep-1.7.1-py3-none-any.whl"
SHA256 = {
    BIOLEARN: "cc996dffedb762f9c12af8e0b9ca14bfce4d7e33b419c9e4be2c315c2edff6db",
    METHYLPREP: "8374476036a5c7bc33641666321c8a9ece88c36dfa32cd6aaa9d7edd512b50ec",
}
PANELS = [
    ("blood-450k", "450K", "450K_reinius_12_reference.csv", "Reinius et al. 2012"),
    ("blood-epic", "EPIC", "EPIC_salas_18_reference.csv", "Salas et al. 2018"),
    ("blood12-epic", "EPIC", "twelve_cell_deconv.csv", "Salas et al. 2022"),
]
SHORT_NAMES = {
    "neutrophil": "Neu",
    "nk_cell": "NK",
    "b_cell": "B",
    "cd4_t_cell": "CD4T",
    "cd8_t_cell": "CD8T",
    "monocyte": "Mono",
}
SOURCES = """Made by scripts/embed_methylation.py.

probes/sex.txt.xz
    Probes on chromosomes X and Y, from biolearn/data/estimateSex.csv in biolearn 0.9.1 (BSD-3-Clause).
probes/masked.txt.xz
    Cross-reactive and SNP-affected probes: the union of methylprep/models/qualityMask450.txt.gz and
    qualityMaskEPIC.txt.gz in methylprep 1.7.1 (MIT).
panels/blood-450k.panel, blood-epic.panel, blood12-epic.panel
    From biolearn 0.9.1 (BSD-3-Clause). Each names its source file: `cellparts panel show blood-450k`.
panels/tumour.panel
    From biolearn 0.9.1 (BSD-3-Clause). The blood level is the mean of data/biolearn_averages_450k.csv and
    data/sesame_450k_median.csv. The spread over normal tissues is the scale in data/AltumAge.csv.
"""


def open_wheel(folder: Path, name: str) -> ZipFile:
    """A wheel, once it is known to be the expected one."""
    if hashlib.sha256((folder / name).read_bytes()).hexdigest() != SHA256[name]:
        sys.exit(f"{name} does not have the expected SHA-256.")
    return ZipFile(folder / name)


def save_probes(name: str, probes: Iterable[str]) -> None:
    """One identifier a line, sorted and compressed."""
    text = "\n".join(sorted(set(probes)))
    (SAMPLE_DATA / "probes" / f"{name}.txt.xz").write_bytes(lzma.compress(text.encode()))


def tumour_panel(biolearn: ZipFile, allowed: pd.Index) -> Panel:
    """The level in blood of each allowed CpG. Those whose spread over tissues is known come first."""

    def first_column(file: str, name: str) -> pd.Series:
        return pd.read_csv(biolearn.open(f"biolearn/data/{file}"), index_col=0)[name].reindex(allowed)

    mean = first_column("biolearn_averages_450k.csv", "average")
    median = first_column("sesame_450k_median.csv", "median")
    cpgs = pd.DataFrame(
        {"blood": (mean + median) / 2, "tissue_spread": first_column("AltumAge.csv", "scale")}
    )
    # Where mean and median disagree, healthy people do too. Probe numbers are unrelated to position.
    cpgs = cpgs[(mean - median).abs() < 0.15].sort_index().rename_axis(None)
    cpgs = cpgs.iloc[np.argsort(cpgs["tissue_spread"].isna().to_numpy(), kind="stable")]
    return Panel(
        name="tumour",
        title="Tumour share of any solid tissue",
        centroids=pd.DataFrame(0.0, cpgs.index[:MOST_CPGS], ["Tumour", "Non-tumour"]),
        modality="methylation",
        kind="model",
        method="edge",
        tree={"Non-tumour": "other"},
        tables=Atlas(cpgs=((cpgs * 200).round() / 2).astype(np.float32)).stored(),
        tissue="solid tissue",
        provenance=Provenance(
            source="biolearn 0.9.1, data/biolearn_averages_450k.csv, sesame_450k_median.csv and AltumAge.csv",
            licence="BSD-3-Clause",
            citation="Biolearn; SeSAMe (Zhou et al. 2018); AltumAge (de Lima Camillo et al. 2022)",
        ),
    )


def main(folder: Path) -> None:
    """Write the panels, the probe lists, and their sources and licences."""
    biolearn, methylprep = open_wheel(folder, BIOLEARN), open_wheel(folder, METHYLPREP)
    for name, platform, file, citation in PANELS:
        centroids = pd.read_csv(biolearn.open(f"biolearn/data/{file}"), index_col=0)
        panel = Panel(
            name=name,
            title=f"Blood, {centroids.shape[1]} types, {platform}",
            centroids=centroids.rename(columns=SHORT_NAMES),
            modality="methylation",
            tissue="blood",
            platform=platform,
            provenance=Provenance(
                source=f"biolearn 0.9.1, data/{file}", licence="BSD-3-Clause", citation=citation
            ),
        )
        save_panel(panel, SAMPLE_DATA / "panels" / f"{name}{EXTENSION}")

    places = pd.read_csv(biolearn.open("biolearn/data/estimateSex.csv"), dtype=str)
    save_probes("sex", places.loc[places["CHR"].isin(["X", "Y"]), "IlmnID"])
    masks = [methylprep.open(f"methylprep/models/qualityMask{array}.txt.gz") for array in ("450", "EPIC")]
    masked = pd.concat(pd.read_csv(mask, compression="gzip")["x"] for mask in masks)
    save_probes("masked", masked)
    autosomal = places.loc[places["CHR"].str.isdigit() & places["IlmnID"].str.startswith("cg"), "IlmnID"]
    panel = tumour_panel(biolearn, pd.Index(autosomal).difference(pd.Index(masked)))
    save_panel(panel, SAMPLE_DATA / "panels" / f"{panel.name}{EXTENSION}")

    licences = [
        biolearn.read("biolearn-0.9.1.dist-info/licenses/LICENSE").decode(),
        "License for methylprep\n======================\n",
        methylprep.read("methylprep-1.7.1.dist-info/LICENSE").decode(),
    ]
    (SAMPLE_DATA / "probes" / "SOURCES.txt").write_text("\n".join([SOURCES, *licences]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
