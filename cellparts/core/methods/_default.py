"""Which method runs when the user names none."""

from ..model import Panel


def default_method(panel: Panel) -> str:
    """The method that a panel was made for, or else the best one for its kind on docs/scoreboard.md.

    On methylation centroids COVE and RPC are level, and RPC gives the figures that EpiDISH's users know.
    """
    return panel.method or ("cove" if panel.modality == "rna" else "rpc")
