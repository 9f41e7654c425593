"""Several protocols on one cohort."""

import streamlit as st

import cellparts
from cellparts.core.benchmark.engine import run_all
from cellparts.core.benchmark.study import study_panels
from cellparts.core.figures.agreement import cluster_chart, means_chart
from pages.common import state
from pages.common.cache import once
from pages.common.cohort import show_cohort_line, show_filter_line
from pages.common.commands import cohort_words, option_words, show_command
from pages.common.controls import select
from pages.common.pairings import pick_pairings
from pages.common.problems import asking
from pages.common.references import pick_reference
from pages.common.shell import page
from pages.common.text import plain
from pages.common.widgets import show_chart, show_table

with page("Compare", "Do different panels and methods tell the same story about your cohort?"):
    show_cohort_line()
    show_filter_line()
    ways = {"pairs": "Panels and methods", "study": "The eight ovarian protocols"}
    if select("Protocols", ways, "protocols", buttons=True) == "pairs":
        samples = state.samples()
        runs, words = pick_pairings("compared", ["rpc", "cbs", "nnls"])
        if len(runs) < 2:
            st.info("Add a second panel or method above. More panels can be downloaded on the Panels page.")
            st.stop()
    else:
        if not (picked := pick_reference()):
            st.stop()
        runs = once(study_panels, "Building panels", keep=1)(picked.data)
        words = picked.words("reference")
        samples = state.every_feature()
    with asking(state.correct_reading):
        done = once(run_all, "Running protocols")(samples, runs)
    for refusal in done.notes:
        st.warning(plain(refusal), icon=":material/warning:")
    found = cellparts.compare({name: state.filtered(result) for name, result in done.results.items()})

    st.markdown(
        " ".join(plain(it) if place else f"**{plain(it)}**" for place, it in enumerate(found.findings))
    )
    show_chart(means_chart(found), "protocol-means")
    if len(found.free_totals):
        st.caption("Not every method makes its shares add up to 100%. A gap belongs to no cell type.")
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
    st.caption("Each column is one sample under one protocol. Long runs in a row mean that protocols differ.")
    show_chart(cluster_chart(found), "clusters")
    show_command(["compare", *cohort_words(), *words, *option_words({"only": state.display().filters})])
