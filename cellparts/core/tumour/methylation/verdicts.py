"""What to say about each sample's tumour share, and about the cohort."""

from collections.abc import Hashable, Mapping

import pandas as pd

from ...model.messages import count
from .background import Background
from .cohort import Cohort
from .share import LITTLE_UNSEEN, TYPICAL_PLOIDY
from .signs import SURE, are_blood_markers, are_one_sided
from .tables import FEWEST_CPGS

_FEW_CPGS = 400


def reasons(shares: pd.DataFrame, cohort: Cohort) -> tuple[dict[int, str], dict[int, str]]:
    """By row: why a sample should be checked, and why one has no figures."""
    doubts, failures, one_sided = {}, {}, are_one_sided(cohort.cpgs)
    for row, sample in enumerate(shares.to_dict("records")):
        if sample["markers"] < FEWEST_CPGS:
            failures[row] = (
                f"Only {count(sample['markers'], 'usable CpG')} were measured; {FEWEST_CPGS} are needed."
            )
        elif not sample["usable"]:
            failures[row] = (
                "These values do not follow the methylation of any human tissue. They may be flipped "
                "(1 − β), matched to the wrong CpGs, or from a failed assay."
            )
        elif one_sided:
            doubts[row] = (
                "Nearly all these CpGs can change in one direction only. They miss some tumours and take "
                "some normal tissue for tumour, so this figure is only a hint. Use the unfiltered matrix."
            )
        elif found := _doubts(sample, cohort.named_normal[row]):
            doubts[row] = " ".join(found)
    return doubts, failures


def _doubts(sample: Mapping[Hashable, float], named_normal: bool) -> list[str]:
    chance, if_tumour, markers = sample["chance"], sample["if_tumour"], sample["markers"]
    found = []
    if named_normal and chance >= 0.5:
        found.append("The sheet calls this sample normal, but its methylation looks like a tumour's.")
    elif 1 - SURE < chance < SURE:
        likelier = "tumour is likelier" if chance >= 0.5 else "no tumour is likelier"
        found.append(
            f"The data cannot tell tumour from normal tissue here: it holds either none or about "
            f"{if_tumour:.0%}, and {likelier}."
        )
    elif sample["blurred"]:
        found.append(
            "There are signs of tumour, but its changes gather at no one level, so the share is rough."
        )
    elif chance < 0.5 and sample["upper"] > LITTLE_UNSEEN:
        found.append(
            f"No tumour was seen, but up to {sample['upper']:.0%} could be missed. Less can hide in a cohort "
            f"with clear tumours and samples of this tissue that the sheet calls normal."
        )
    if markers < _FEW_CPGS:
        found.append(f"Only {markers} usable CpGs were measured.")
    elif sample["narrow"]:
        found.append(
            f"These {markers} CpGs look like a narrow selection, which can move the share by 20 points."
        )
    return found


def _design(cohort: Cohort, shares: pd.DataFrame, background: Background, learned: bool) -> str:
    """What the shares rest on, in words that follow "with"."""
    if not shares["compared"].any():
        return "each sample alone"
    if learned:
        return "each sample alone, and a panel learned from another cohort"
    if named := int(cohort.named_normal.sum()):
        return f"the cohort, and the {count(named, 'sample')} named as normal"
    return "the cohort" + (", and the normal tissue found in it" if background.normal is not None else "")


def notes(cohort: Cohort, shares: pd.DataFrame, background: Background, learned: bool) -> list[str]:
    """How the shares were found, and what that means for them."""
    said = [
        "Cells are counted by their DNA, so a tumour with extra chromosomes counts for more. Purity, the "
        'share of cells, is usually lower. The purity table has it as "cells", '
        f"for a typical ploidy of {TYPICAL_PLOIDY}.",
        f"The tumour share rests on {count(len(cohort.rows), 'CpG')}, "
        f"with {_design(cohort, shares, background, learned)}.",
    ]
    if shares["compared"].any() and not learned:
        said.append(
            "The cohort was used to tell tumour from normal tissue, so a sample's figure can change with "
            "its company. A learned panel fixes it: cellparts purity --save-panel."
        )
    if background.normal is None and (shares["tumour"] > 0).any():
        said.append(
            "No normal tissue was at hand to compare with. A sample that is mostly normal epithelium, with "
            "a little tumour, can then read as no tumour or as too much. Normals of this tissue would help."
        )
    if are_blood_markers(cohort.cpgs):
        said.append(
            "These CpGs look chosen to tell blood cells apart, and cannot show a tumour. Use all CpGs."
        )
    elif shares["selected"].median() > 0.5:
        said.append(
            "Many of the file's CpGs have changed, as in a selection of the most variable ones. Shares read "
            "high on such CpGs, and were lowered by the usual amount. The whole array is better."
        )
    return said
