"""The tissues that can be named, and the panels that are recommended for each."""

from ..model import Modality
from ..model.messages import choose

BLOOD, SOLID = "blood", "solid"

TISSUES = {
    BLOOD: ("whole blood", "pbmc", "buffy coat"),
    SOLID: ("solid tissue", "tumour", "tumor", "other"),
    "bladder": ("urothelial",),
    "brain": ("glioma", "glioblastoma"),
    "breast": (),
    "cervix": ("cervical",),
    "colon": ("colorectal", "rectum", "bowel"),
    "head and neck": (),
    "heart": (),
    "kidney": ("renal",),
    "liver": (),
    "lung": (),
    "oesophagus": ("esophagus",),
    "ovary": ("ovarian",),
    "pancreas": ("pancreatic",),
    "prostate": (),
    "skin": ("melanoma",),
    "stomach": ("gastric",),
    "thyroid": (),
    "uterus": ("endometrium",),
}
"""Each tissue that can be named, with other words for it."""

# The best panel comes first. An organ's own panels come before those for any solid tissue.
_PANELS: dict[Modality, dict[str, tuple[str, ...]]] = {
    "methylation": {
        BLOOD: ("blood-450k", "blood-epic", "blood12-epic", "epidish-blood", "idol-450k", "idol-epic"),
        SOLID: ("tumour-hepidish", "tumour"),
    },
    "rna": {
        BLOOD: ("til10",),
        SOLID: ("tumour-rna",),
        **{organ: (f"tumour-rna-{organ}",) for organ in ("breast", "kidney", "lung", "skin")},
    },
}
# Published panels of one organ, or of any, for users who name the method that they were made for.
_EPISCORE_ORGANS = "bladder brain breast colon heart kidney liver lung oesophagus pancreas prostate skin"
_PRISM_ORGANS = "brain breast colon kidney lung ovary skin"
_PUBLISHED_PANELS: dict[Modality, dict[str, tuple[str, ...]]] = {
    "methylation": {SOLID: ("hepidish",), **{it: (f"episcore-{it}",) for it in _EPISCORE_ORGANS.split()}},
    "rna": {SOLID: ("til10",), **{it: (f"{it}-rna",) for it in _PRISM_ORGANS.split()}},
}
_SIMULATED_PANELS = {"methylation": "ovary-sim", "rna": "ovary-sim-rna"}


def tissue_named(word: str) -> str:
    """The tissue that a word stands for, or an error that lists the tissues."""
    spelled = " ".join(word.casefold().replace("-", " ").replace("_", " ").split())
    known = [tissue for tissue, others in TISSUES.items() if spelled in (tissue, *others)]
    return known[0] if known else choose(word, TISSUES, "tissue")


def recommended_panels(tissue: str, modality: Modality, *, simulated: bool = False) -> list[str]:
    """The names of the panels that may be chosen for a tissue, the best first."""
    invented = [_SIMULATED_PANELS[modality]] if simulated else []
    return [*invented, *_for_tissue(_PANELS[modality], tissue)]


def published_panels(tissue: str, modality: Modality) -> list[str]:
    """The names of further panels that describe a tissue, but are chosen only for a named method."""
    return _for_tissue(_PUBLISHED_PANELS[modality], tissue)


def _for_tissue(table: dict[str, tuple[str, ...]], tissue: str) -> list[str]:
    general = () if tissue in (BLOOD, SOLID) else table[SOLID]
    return [*table.get(tissue, ()), *general]
