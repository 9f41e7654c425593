"""Raw input as tables to hand on: its quality for a report, and its betas."""

import pandas as pd

from ..model import Samples
from ..prepare.quality import CONTROL_STEPS, quality_table

_SHOWN = {
    "status": ("Status", "{}"),
    "assay": ("Assay", "{}"),
    "methylated_signal": ("Methylated signal", "{:.1f}"),
    "unmethylated_signal": ("Unmethylated signal", "{:.1f}"),
    "failed_probes": ("Failed probes", "{:.2%}"),
    "weak_controls": ("Weak controls", "{}"),
    "predicted_sex": ("Predicted sex", "{}"),
    "stated_sex": ("Stated sex", "{}"),
    "probes_measured": ("Probes measured", "{:,.0f}"),
    "reads": ("Reads per CpG", "{:.1f}"),
}


def readable_quality(samples: Samples) -> pd.DataFrame:
    """The main measurements as text. A row says nothing of other samples, so it suits a patient's report."""
    table = quality_table(samples)
    if steps := [step for step in CONTROL_STEPS if step in table]:
        weak = table[steps] < [CONTROL_STEPS[step][1] for step in steps]
        titles = pd.Index([CONTROL_STEPS[step][0] for step in steps])
        named = pd.Series([", ".join(titles[row]) or "none" for row in weak.to_numpy()], table.index)
        table["weak_controls"] = named.where(table[steps].notna().any(axis=1))
    columns = {
        title: ["–" if pd.isna(value) else form.format(value) for value in table[column]]
        for column, (title, form) in _SHOWN.items()
        if column in table
    }
    return pd.DataFrame(columns, table.index)


def betas_table(samples: Samples) -> pd.DataFrame:
    """The values for other tools, to more decimals than any assay resolves."""
    feature = "probe" if samples.modality == "methylation" else "feature"
    return samples.values.round(8).rename_axis(feature)
