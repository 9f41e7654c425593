"""The Differences page's gene sets."""

from typing import Any

import streamlit as st

import cellparts
from cellparts.core.differential.enrichment import on_simulated_array
from cellparts.core.differential.result import Differences
from cellparts.core.figures.enrichment import enrichment_chart
from cellparts.core.io.bundle import SAMPLE_DATA

from ...common import state
from ...common.cache import once
from ...common.commands import file_word, option_words
from ...common.problems import fetched
from ...common.text import plain
from ...common.uploads import upload_one
from ...common.widgets import show_chart, show_table

_DEMO_EXPRESSION = SAMPLE_DATA / "ovarian_simulated" / "expression.csv.gz"


def show_enrichment(differences: Differences) -> list[object]:
    """Draw the gene sets of these hits. Returns the command-line options that repeat it."""
    simulated, probes = on_simulated_array(differences), differences.modality != "rna"
    files: dict[str, Any] = {}
    with st.popover("Use your own gene sets or annotation", icon=":material/upload_file:"):
        usual = "simulated sets" if simulated else "the 50 Hallmark sets"
        files["gene_sets"] = upload_one("Gene sets (GMT)", "gene sets", help=f"Without a file: {usual}.")
        if probes:
            files["probe_genes"] = upload_one(
                "Probes and their genes", "probe genes", help="Two columns, or a manifest."
            )
            files["expression"] = upload_one(
                "Expression of the same samples",
                "paired expression",
                help="Shows whether each change turns its gene up or down.",
            )
    given: dict[str, Any] = {name: file for name, file in files.items() if file}
    if state.is_demo():
        given.setdefault("expression", _DEMO_EXPRESSION)
    words = option_words(
        {"enrichment": "gene-sets.csv"} | {name: file_word(file) for name, file in given.items()}
    )
    needs_map = differences.modality == "methylation" and not simulated and "probe_genes" not in given
    if needs_map and not fetched("probe-genes", key="enrichment"):
        return words
    found = once(cellparts.enrich, "Testing gene sets")(differences, **given)
    st.markdown(f"**{plain(found.sentence)}**")
    st.caption(plain(" ".join(found.notes)))
    if found.table["hits"].any():
        show_chart(enrichment_chart(found), "gene-sets")
        with st.expander("The sets and their genes", icon=":material/table:"):
            formats = {"expected": "%.1f", "p": "%.2g", "q": "%.2g"}
            show_table(found.table[found.table["hits"] > 0].head(1000), "top-gene-sets", formats)
    return words
