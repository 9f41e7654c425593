"""Models that are learned: DTD weights, and transfer from RNA to methylation."""

import streamlit as st

from pages.common.controls import select
from pages.common.shell import page
from pages.parts.train.dtd import dtd_part
from pages.parts.train.transfer import stress_part, transfer_part

_TITLES = {"dtd": "Gene weights (DTD)", "transfer": "RNA to methylation", "stress": "Stress test"}
_PURPOSES = {
    "dtd": "Learns how much each gene or CpG should count, so that rare and similar types are told apart.",
    "transfer": "Learns to read composition from methylation, on samples whose RNA was measured too.",
    "stress": "Shows how many paired samples that transfer needs, and what wrong pairs do to it.",
}
_PARTS = {"dtd": dtd_part, "transfer": transfer_part, "stress": stress_part}

with page(
    "Train", "Learn a model from your own reference, see how it does on unseen data, and use it as a panel."
):
    part = select("Model", _TITLES, "train part", buttons=True)
    st.markdown(_PURPOSES[part])
    _PARTS[part]()
