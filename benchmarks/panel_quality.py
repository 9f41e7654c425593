"""Recognition and size curves of panels built from real references: python -m benchmarks.panel_quality"""

import pandas as pd

import cellparts
from cellparts.core.builders.tables import Quality, SizeCurve

from .data import NOT_SORTED, reference

LEFT_OUT = {"cells_carcinoma": (), "cells_blood": NOT_SORTED}


def main() -> None:
    """Print the tables of docs/building-panels.md. Every setting is at its default."""
    rows, curves = {}, {}
    for name, unwanted in LEFT_OUT.items():
        profiles = reference(f"methylation/{name}")
        for strategy in ("pairwise", "one-vs-all", "compact"):
            panel = cellparts.build_panel(profiles, strategy=strategy, leave_out=unwanted)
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
