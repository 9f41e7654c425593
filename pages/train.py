"""Models that are learned: DTD weights, and transfer from RNA to methylation."""

from pages.common.controls import select
from pages.common.shell import page
from pages.parts.train.dtd import dtd_part
from pages.parts.train.transfer import stress_part, transfer_part

_TITLES = {"dtd": "Gene weights (DTD)", "transfer": "RNA to methylation", "stress": "Stress test"}
_PARTS = {"dtd": dtd_part, "transfer": transfer_part, "stress": stress_part}

with page(
    "Train", "Learn a model from your own reference, see how it does on unseen data, and use it as a panel."
):
    _PARTS[select("Model", _TITLES, "train part", buttons=True)]()
