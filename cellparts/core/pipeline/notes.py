"""Notes on a cohort as a whole: what its shares are shares of, and whether another panel would suit it."""

import pandas as pd

from ..model import Panel
from ..model.labels import immune_types
from ..model.tree import BLOOD_CELLS

_ALMOST_ALL = 0.9


def tissue_notes(fractions: pd.DataFrame, diagnostics: pd.DataFrame, panel: Panel) -> list[str]:
    """Guidance that follows from the whole cohort's shares and verdicts."""
    nodes = [panel.place(name) for name in panel.cell_types]
    mains = {node.main.key for node in nodes if node}
    of_blood = bool(mains) and mains <= set(BLOOD_CELLS)
    verdicts = diagnostics["verdict"]
    # Samples that failed quality control, or have no values, say nothing about the panel.
    unfit = (verdicts == "unreliable") & diagnostics["reason"].str.startswith("The panel does not describe")
    if unfit.mean() > 0.5:
        wanted = "a solid-tissue panel, if they are not blood" if of_blood else "a panel for their own tissue"
        return [f"This panel does not describe most of the samples. Check the file's scale, or try {wanted}."]

    immune = immune_types(panel.cell_types, panel)
    if mains & {"tumour", "epithelium"}:
        # Only a panel that could have found tissue shows that there is none.
        share = fractions.loc[verdicts == "ok", fractions.columns.intersection(immune)].sum(axis=1)
        if (share > _ALMOST_ALL).sum() > _ALMOST_ALL * len(fractions):
            return ["These samples read as almost all immune cells. If they are blood, use a blood panel."]
        return []
    has_remainder = not set(fractions.columns) <= set(panel.cell_types)
    made_for_blood = panel.tissue == "blood" and (verdicts == "ok").all()
    if immune and not has_remainder and not made_for_blood and fractions.sum(axis=1).median() > _ALMOST_ALL:
        return [
            "The figures are shares of the listed types only. The panel names no tumour or epithelium, "
            "so any such cells in a sample are left out, or counted as other types."
        ]
    return []
