"""Tumour share from expression and some normal samples."""

from pages.common.shell import page
from pages.parts.purity.demix import pick_inputs, show_purity

with page(
    "Purity", "How much of each sample is tumour? From expression and a few normal samples, with no panel."
):
    if (inputs := pick_inputs()) is not None:
        show_purity(inputs)
