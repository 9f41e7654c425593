"""Upload a cohort; see what was read, converted and dropped, and which panels fit."""

import pandas as pd
import streamlit as st

from cellparts.core.model import Samples
from cellparts.core.pipeline.align import type_coverage
from pages.common import state
from pages.common.catalogue import fetched
from pages.common.pickers import synced_select
from pages.common.shell import page
from pages.common.widgets import plain, show_command, show_notes, show_table
from pages.parts.samples.intake import pick_cohort

_KINDS = {"methylation": "Methylation", "rna": "RNA", "other": "Other"}
_SMALLEST_ARRAY = 20_000


def show_figures(samples: Samples) -> None:
    described = samples.sheet.notna().any(axis=1).sum()
    figures = {
        "Samples": f"{samples.values.shape[1]:,}",
        "Features": f"{samples.features_in_file or len(samples.values):,}",
        "Data": " · ".join(filter(None, [_KINDS[samples.modality], samples.platform])),
        "In the sample sheet": f"{described:,}" if samples.sheet.shape[1] else "No sheet",
    }
    for column, (name, value) in zip(st.columns(4), figures.items(), strict=True):
        column.metric(name, value, border=True)


def show_fit(fitting: pd.DataFrame) -> None:
    name = state.choice().panel if state.choice().panel in fitting.index else fitting.index[0]
    row = fitting.loc[name]
    box, icon = (st.success, "check_circle") if row["well"] else (st.warning, "warning")
    finding, onward = st.columns([4, 1], vertical_alignment="center")
    with finding:
        box(f"**Panel: {plain(row['title'])}.** {plain(row['reason'])}", icon=f":material/{icon}:")
    with onward:
        if st.button("See the composition", type="primary", width="stretch"):
            if name != state.choice().panel:
                state.choose(state.Choice(name))
            st.switch_page("pages/composition.py")


def show_no_fit(samples: Samples, tried: pd.DataFrame) -> None:
    lines = [f"The closest is {row.title}. {row.reason}" for row in tried.head(1).itertuples()]
    held = samples.features_in_file or len(samples.values)
    if samples.modality == "methylation" and held < _SMALLEST_ARRAY and not (tried["coverage"] > 0.5).any():
        lines.append(f"The file has only {held:,} CpGs: if it was filtered, upload the whole array.")
    st.warning(f"**No panel on this computer fits.** {plain(' '.join(lines))}", icon=":material/warning:")
    st.page_link("pages/panels.py", label="Import or build a panel", icon=":material/arrow_forward:")


def offer_downloads(absent: pd.DataFrame, *, needed: bool) -> None:
    with st.expander("Published panels to download", expanded=needed):
        if needed:  # a blood panel is embedded, and did not fit
            absent = absent.sort_values("tissue", key=lambda tissue: tissue == "blood", kind="stable")
        st.session_state["offered panel"] = synced_select("Panel", absent["title"].to_dict(), None, "absent")
        fetched(st.session_state["offered panel"], key="suggested")


with page("Samples", "Bring your cohort. It stays on this computer, until you close or reload this tab."):
    pick_cohort()
    if (offered := st.session_state.pop("offered panel", None)) in state.panels():
        state.prefer(offered)
    samples, ranked = state.samples(), state.suggestions()
    name = "The demo cohort" if state.cohort() == state.DEMO else plain(samples.name)
    st.subheader(name + " :orange-badge[Simulated data]" * samples.simulated, anchor=False)
    show_figures(samples)
    tried, fitting = ranked[ranked["ready"]], ranked[ranked["fits"]]
    if len(fitting):
        show_fit(fitting)
    else:
        show_no_fit(samples, tried)
    if len(tried) < len(ranked):
        offer_downloads(ranked[~ranked["ready"]], needed=not ranked["well"].any())

    read, panels, sheet = st.tabs(["What was read", "Which panels fit", "Sample sheet"])
    with read:
        failed = [f"{name}: {why}" for name, why in list(samples.rejected.items())[:20]]
        show_notes([*samples.notes, *failed] or ["Nothing needed converting."])
        st.dataframe(samples.values.iloc[:6, :12], placeholder="–")
    with panels:
        show_table(tried[["title", "fits", "coverage", "reason"]], "panels", {"coverage": "percent"})
        if len(tried) and (panel := state.panels()[state.choice().panel]).kind == "profiles":
            st.caption(plain(f"Markers present for each cell type of {panel.title or panel.name}:"))
            st.dataframe(type_coverage(panel, samples.values.index).T)
    with sheet:
        if samples.sheet.shape[1]:
            show_table(samples.sheet, "sample-sheet")
        else:
            st.caption("Add a sample sheet to see composition by group.")
    if len(fitting):
        show_command(["deconvolve", *state.run_words()])
