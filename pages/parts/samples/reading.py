"""What was read from the cohort's files, and how to correct that."""

import streamlit as st

import cellparts
from cellparts.core.io.samples import SCALES
from cellparts.core.model import Samples

from ...common import state
from ...common.cache import once
from ...common.controls import menu, popover
from ...common.text import show_notes
from ...common.widgets import show_table
from ...common.workspace import workspace

_KINDS = {"methylation": "Methylation", "rna": "RNA", "other": "Other features"}
_FEATURES = {"methylation": "CpGs", "rna": "Genes", "other": "Features"}
_CORRECTIONS = {
    "modality": ("Kind of data", _KINDS),
    "scale": ("What the values are", SCALES),
    "normalise": ("Normalisation of IDAT files", {"noob": "noob", "funnorm": "Functional", "raw": "None"}),
    "genome": ("Genome of sequencing files", ("hg19", "hg38")),
    "min_reads": ("Least reads at a sequenced CpG", ("1", "3", "5", "10", "20")),
}


def pick_reading() -> None:
    """The user's own word on how the files are read, and a way to take back an answer."""
    cohort = state.cohort()
    # A reopened analysis has no files to read again.
    corrections = _CORRECTIONS if cohort.sources("samples") else {}
    answered = {
        name: (
            _CORRECTIONS[name][0] if name in _CORRECTIONS else name.replace("_", " ").capitalize(),
            [value],
        )
        for name, value in cohort.new_answers.items()
    }
    if cohort.example or not (answered or corrections):
        return
    if box := popover("Correct how it is read", "reading", "edit", type="tertiary"):
        for argument, (label, choices) in (answered | corrections).items():
            with box:
                picked = menu(
                    label, choices, f"reading {argument}", cohort.reading.get(argument), none="Automatic"
                )
            state.correct_reading(argument, picked)


def show_summary(samples: Samples) -> None:
    """The size of the cohort, and what its values were taken for."""
    described = samples.sheet.notna().any(axis=1).sum()
    figures = {
        "Samples": f"{samples.values.shape[1]:,}",
        _FEATURES[samples.modality]: f"{samples.features_in_file or len(samples.values):,}",
        "In the sample sheet": f"{described:,}" if samples.sheet.shape[1] else "No sheet",
        " · ".join(filter(None, [_KINDS[samples.modality], samples.platform])) + ", read as": samples.reading
        or "given",
    }
    for column, (name, value) in zip(st.columns([2, 2, 2, 4]), figures.items(), strict=True):
        column.metric(name, value, border=True)


def show_conversions(samples: Samples) -> None:
    """Every note from reading, and the first values."""
    failed = [f"{name}: {why}" for name, why in list(samples.rejected.items())[:20]]
    show_notes([*samples.notes, *failed] or ["Nothing needed converting."])
    st.dataframe(samples.values.iloc[:6, :12], placeholder="–")


def show_sheet(samples: Samples) -> None:
    """The sheet as it was matched to the samples."""
    if samples.sheet.shape[1]:
        show_table(samples.sheet, "sample-sheet")
    else:
        st.caption("Add a sample sheet to see composition by group.")


def show_panels_tried(samples: Samples) -> None:
    """Every ready panel, tried on a few of the samples."""
    own = list(workspace().panels.values())
    ranked = once(cellparts.suggest_panels, "Trying panels", also=state.ready_names())(samples, own)
    tried = ranked.query("ready").set_index("title").rename_axis("Panel")
    show_table(tried[["fits", "coverage", "reason"]], "panels", {"coverage": "percent"})
    st.page_link(
        "pages/panels.py", label="Download, import or build a panel", icon=":material/arrow_forward:"
    )
