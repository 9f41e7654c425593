"""Write the simulated ovarian files of sample_data/ from the seeded generator: python -m scripts.make_demo"""

from dataclasses import replace

import pandas as pd

from cellparts.core.builders.panel import build_panel
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.model import Panel, Reference
from cellparts.core.panels.store import save_panel
from cellparts.core.simulate import genes, ovarian

FOLDER = SAMPLE_DATA / "ovarian_simulated"


def tables() -> dict[str, pd.DataFrame]:
    """Each table of the demo, by file name."""
    cohort, truth = ovarian.ovarian_cohort()
    rna_reference = ovarian.ovarian_rna_reference()
    return {
        "betas.csv.gz": cohort.values.rename_axis("probe"),
        "samples.csv": cohort.sheet,
        "truth.csv": truth.round(5),
        "expression.csv.gz": ovarian.ovarian_expression().values.rename_axis("gene"),
        "rna_reference.csv.gz": rna_reference.values.rename_axis("gene"),
        "rna_reference_labels.csv": rna_reference.sheet,
        "planted_differences.csv": genes.planted_differences(),
        "probe_genes.csv.gz": genes.probe_genes().to_frame(),
    }


def demo_panel(reference: Reference, name: str, title: str) -> Panel:
    """The panel of a whole simulated reference."""
    panel = build_panel(reference, strategy="cove", name=name)
    return replace(panel, title=title, provenance=replace(panel.provenance, licence="MIT"))


def main() -> None:
    for panel in (
        demo_panel(ovarian.ovarian_reference(), "ovary-sim", "Ovary, 10 types (simulated)"),
        demo_panel(ovarian.ovarian_rna_reference(), "ovary-sim-rna", "Ovary, 10 types, RNA (simulated)"),
    ):
        save_panel(panel, SAMPLE_DATA / "panels" / f"{panel.name}.panel")
    FOLDER.mkdir(exist_ok=True)
    for name, table in tables().items():
        # A fixed time stamp keeps the bytes the same from one run to the next.
        table.to_csv(
            FOLDER / name, compression={"method": "gzip", "mtime": 0} if name.endswith(".gz") else None
        )
    lines = ("\t".join([name, "simulated", *members]) + "\n" for name, members in genes.gene_sets().items())
    (FOLDER / "gene_sets.gmt").write_text("".join(lines))


if __name__ == "__main__":
    main()
