"""Tumour samples and normals, read, checked and put on the same genes and depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...io.samples import ReadingOptions, Sources, read_samples
from ...io.sheets import SheetSource
from ...model import ChoiceError, InputError, LimitError, OverlapError, Progress, Samples
from ...model.messages import count, listing
from ...sheet.columns import column
from ..normals import in_groups

FEWEST_SAMPLES, FEWEST_GENES, MOST_VALUES = 3, 30, 150_000_000

_UNEVEN_NORMALS, _FAR_LEVEL = 0.03, 3.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort:
    """Genes × samples tables on the same genes.

    Attributes:
        partners: for each tumour sample that has one, the names of its patient's normals.
        known: the reference genes' level in pure tumour.
    """

    tumours: Samples
    mixed: pd.DataFrame
    normals: pd.DataFrame
    partners: dict[str, list[str]]
    known: pd.Series | None
    notes: tuple[str, ...]


def read_cohort(
    tumours: Samples,
    normals: Sources | None,
    *,
    sheet: SheetSource | None,
    normal_group: str | Sequence[str] | None,
    matched: bool | str,
    reference_genes: Sources | None,
    equalise: bool | None,
    reading: ReadingOptions,
    progress: Progress,
) -> Cohort:
    """Read the normals as the tumours were read. The other arguments are those of ``cellparts.purity``."""
    if (normals is None) == (normal_group is None):
        raise InputError(
            "Say which samples are normal tissue in one way: as a file of their own, or as a group of "
            "the sample sheet such as group=normal."
        )
    if normals is None:
        marked = in_groups(tumours.sheet, normal_group or ())
        tumours, normals = tumours.take(marked.index[~marked]), tumours.take(marked.index[marked])
    else:
        own_sheet = sheet if isinstance(matched, str) else None
        normals = _read_normals(normals, own_sheet, reading, progress)
    _check(tumours, normals)
    notes = [*tumours.notes, *normals.notes]
    mixed, normal = _on_shared_genes(tumours, normals, notes)
    known = None
    if reference_genes is not None:
        pure = read_samples(reference_genes, modality="rna", scale=reading.get("scale"))
        notes += [f"{pure.name}: {note}" for note in pure.notes]
        known = pure.values.mean(axis=1).reindex(mixed.index).dropna()
        if known.empty:
            raise OverlapError(
                f"None of the reference genes ({listing(pure.values.index, 3)}) is among the samples' "
                f"genes ({listing(mixed.index, 3)})."
            )
    if _depths_differ(mixed, normal) if equalise is None else equalise:
        total = normal.sum().mean()
        mixed, normal = mixed * (total / mixed.sum()), normal * (total / normal.sum())
        if known is not None and len(known) > 0.9 * len(mixed):
            known *= total / known.sum()
        notes.append("Scaled every sample to the normals' mean total, to even out sequencing depth.")
    partners = _partners(tumours, normals, matched) if matched else {}
    if matched and (alone := [name for name in mixed if name not in partners]):
        notes.append(f"No matched normal was found for {listing(alone)}; all the normals stand in.")
    return Cohort(
        tumours=tumours,
        mixed=mixed,
        normals=normal,
        partners=partners,
        known=known,
        notes=tuple(dict.fromkeys(notes)),
    )


def _read_normals(
    source: Sources, sheet: SheetSource | None, reading: ReadingOptions, progress: Progress
) -> Samples:
    own = reading | {"table": None}
    try:
        samples = read_samples(source, sheet=sheet, progress=progress, **own)
    except ChoiceError:  # the name of the tumours' table counts only if the normals' file has several
        own = reading
        samples = read_samples(source, sheet=sheet, progress=progress, **own)
    if samples.modality == "methylation":
        raise InputError(
            f"{samples.name} holds methylation, and DeMix works on expression. Leave out the normals: "
            "methylation needs none."
        )
    if samples.modality == "rna":
        return samples
    return read_samples(source, sheet=sheet, modality="rna", **own)


def _check(tumours: Samples, normals: Samples) -> None:
    for part, kind in ((normals, "normal sample"), (tumours, "tumour sample")):
        if (size := part.values.shape[1]) < FEWEST_SAMPLES:
            raise InputError(
                f"{part.name} gives {count(size, kind)}. DeMix learns how each gene varies from the "
                f"samples themselves, so it needs at least {FEWEST_SAMPLES}, and does better with ten."
            )
        if len(empty := part.values.columns[~(part.values > 0).any()]):
            raise InputError(
                f"In {part.name}, no gene is expressed in {listing(empty)}. Remove such samples."
            )
    if (size := tumours.values.size + normals.values.size) > MOST_VALUES:
        raise LimitError(f"These samples hold {size:,} values, and the limit is {MOST_VALUES:,}. Use fewer.")
    units = {tumours.rna_unit, normals.rna_unit} - {None}
    if len(units) > 1 and min(len(tumours.values), len(normals.values)) >= 8000:
        raise InputError(
            f"{tumours.name} reads as {tumours.rna_unit} and {normals.name} as {normals.rna_unit}. "
            "The difference would be taken for tumour: measure and process both in the same way."
        )


def _on_shared_genes(
    tumours: Samples, normals: Samples, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    mixed, normal = tumours.values, normals.values
    shared = mixed.index.intersection(normal.index)
    if len(shared) < FEWEST_GENES:
        raise OverlapError(
            f"{tumours.name} and {normals.name} share {count(len(shared), 'gene')}, and at least "
            f"{FEWEST_GENES} are needed. The first has {listing(mixed.index, 3)}; the second has "
            f"{listing(normal.index, 3)}."
        )
    if lost := len(mixed) - len(shared):
        notes.append(f"Left out {count(lost, 'gene')} that the normal samples lack.")
    mixed, normal = mixed.loc[shared].astype(float), normal.loc[shared].astype(float)
    whole = mixed.notna().all(axis=1) & normal.notna().all(axis=1)
    if whole.sum() < FEWEST_GENES:
        raise InputError(
            f"Only {count(int(whole.sum()), 'gene')} have a value in every sample, and at least "
            f"{FEWEST_GENES} are needed. Remove the samples with the most gaps."
        )
    if not whole.all():
        notes.append(f"Left out {count(int((~whole).sum()), 'gene')} with missing values.")
    return mixed[whole], normal[whole]


def _depths_differ(mixed: pd.DataFrame, normals: pd.DataFrame) -> bool:
    """Whether the normals differ in level by more than chance, or a sample's typical gene is far from theirs.

    Totals alone cannot say: on a subset of genes, a tumour's total need not be the normals'.
    """
    totals = np.append(mixed.sum(), normals.sum())
    seen = (normals > 0).all(axis=1)
    if np.ptp(totals) < 1e-3 * totals.mean():
        return False
    if seen.sum() < FEWEST_GENES:
        return True
    logs = np.log(normals[seen].to_numpy())
    usual = logs.mean(axis=1, keepdims=True)
    levels = np.median(mixed[seen].to_numpy() / np.exp(usual), axis=0)
    chance = 3 * (logs - usual).std() / np.sqrt(len(logs))
    uneven = np.median(logs - usual, axis=0).std(ddof=1) > _UNEVEN_NORMALS + chance
    return bool(uneven or levels.max() > _FAR_LEVEL or levels.min() < 1 / _FAR_LEVEL)


def _partners(tumours: Samples, normals: Samples, matched: bool | str) -> dict[str, list[str]]:
    def patients(part: Samples) -> pd.Series:
        if isinstance(matched, str):
            return column(part.sheet, matched).dropna()
        return part.values.columns.to_series().str.replace(r"^(TCGA.\w\w.\w{4}).*", r"\1", regex=True)

    ill, healthy = patients(tumours), patients(normals)
    by_patient = healthy.groupby(healthy).groups
    partners = {name: list(by_patient[patient]) for name, patient in ill.items() if patient in by_patient}
    if not partners:
        raise InputError(
            f"No tumour sample ({listing(ill, 3)}) has a matched normal ({listing(healthy, 3)}). Give "
            "both of a patient's samples the same name, or name the sheet's patient column."
        )
    return partners
