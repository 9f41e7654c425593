"""Each sample's tumour share: of the cohort in use, or by DeMix from expression and normals."""

from pages.common.controls import select
from pages.common.shell import page
from pages.parts.purity import demix
from pages.parts.purity.shares import show_shares

with page("Purity", "How much of each sample is tumour?"):
    ways = {"cohort": "The samples in use", "demix": "Split expression against normals (DeMix)"}
    if select("What to measure", ways, "purity way", buttons=True, label_visibility="collapsed") == "cohort":
        show_shares()
    elif (inputs := demix.pick_inputs()) is not None:
        demix.show_purity(inputs)
