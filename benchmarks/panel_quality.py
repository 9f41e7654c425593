"""Recognition and size curves of panels built from real references: python -m benchmarks.panel_quality"""

import pandas as pd

import cellparts
from cellparts.core.builders.tables import Quality, SizeCurve

from .harness import real_data

LEFT_OUT = {"cells_carcinoma": [], "cells_blood": ["whole_blood_control", "PanT"]}


def main() -> None:
    """Print the tables of docs/building-panels.md. Every setting is at its default."""
    rows, curves = {}, {}
    for name, unwanted in LEFT_OUT.items():
        folder = real_data() / "data/methylation" / name
        reference = cellparts.load_reference(folder / "betas.csv.gz", folder / "samples.csv")
        for strategy in ("pairwise", "one-vs-all", "compact"):
            panel = cellparts.build_panel(reference, strategy=strategy, leave_out=unwanted)
            table = Quality.of(panel).recognition
            worst = table["recognise_other"].idxmin()
            rows[name, strategy] = {
                "CpGs": len(panel.features),
                "self": f"{table['recognise_self'].mean():.0%}",
                "other": f"{table['recognise_other'].mean():.0%}",
                "worst type": f"{worst} {table.loc[worst, 'recognise_other']:.0%}",
            }
        curves[name] = SizeCurve.of(panel).size_curve["all types"]
    print(pd.DataFrame(rows).T, pd.DataFrame(curves).T.round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
