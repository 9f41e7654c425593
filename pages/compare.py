"""Several protocols on one cohort."""

from functools import partial

import streamlit as st

import cellparts
from cellparts.core.benchmark.study import study_panels
from cellparts.core.figures.agreement import cluster_chart, means_chart
from cellparts.core.scoring.agreement import pairings, run_all
from pages.common import state
from pages.common.cohort import show_cohort_line
from pages.common.pickers import synced_select
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.widgets import compute_once, plain, show_chart, show_command, show_table

with page("Compare", "Do different panels and methods tell the same story about your cohort?"):
    show_cohort_line()
    ways = {"pairs": "Panels and methods", "study": "The eight ovarian protocols"}
    if synced_select("Protocols", ways, None, "protocols", buttons=True) == "pairs":
        known, current = state.panels(), state.choice().panel
        usable = [name for name in dict.fromkeys([current, *state.usable_panels()]) if name in known]
        offered = [method.name for method in cellparts.methods(known[current])]
        left, right = st.columns(2)
        panels = left.multiselect("Panels", usable, [current], key="choice panels", persist_state="session")
        first = [name for name in ("cove", "rpc", "cbs", "nnls") if name in offered]
        methods = right.multiselect("Methods", offered, first, key="choice methods", persist_state="session")
        runs, samples = pairings([known[name] for name in panels], methods), state.samples()
        words = [word for name in panels for word in ("--panel", state.panel_word(name))]
        words += [word for name in methods for word in ("--method", name)]
    else:
        if not (picked := pick_reference()):
            st.stop()
        reference, words = picked
        runs = compute_once(
            "study panels", reference, partial(study_panels, reference), "Building panels", keep=1
        )
        samples = state.samples(whole=True)
    key = (samples, *runs)
    found = compute_once(
        "agreement", key, lambda bar: cellparts.compare(run_all(samples, runs, bar)), "Running protocols"
    )

    st.markdown(f"**{plain(' '.join(found.findings))}**")
    show_chart(means_chart(found), "protocol-means")
    st.subheader("Agreement by cell type", anchor=False)
    st.caption("Averaged over every pair of protocols that measure the type.")
    show_table(
        found.by_type, "agreement", {"mean share": "percent", "correlation": "%.2f", "difference": "percent"}
    )
    if len(found.tumour_source):
        st.subheader("Where the tumour share goes", anchor=False)
        st.caption("How much more of each type a protocol reports when its panel has no tumour column.")
        show_table(found.tumour_source, "tumour-source", dict.fromkeys(found.tumour_source, "percent"))
    st.subheader("Do results cluster by patient or by protocol?", anchor=False)
    st.markdown(found.describe_clusters())
    st.caption(
        "Each column is one sample under one protocol. Runs of one colour in a strip show what sorts them."
    )
    show_chart(cluster_chart(found), "clusters")
    show_command(["compare", *state.cohort_words(), *words])
