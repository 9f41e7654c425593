"""Judging raw input from ``Samples.quality``, which has one row of measurements for each sample.

Every row has ``assay`` and the density of its betas. An array's also has the columns of
``arrays.checks.measure_array`` and ``person``; a sequenced sample's, ``probes_measured`` and ``reads``.
No reason or doubt names another sample, so each can stand in one patient's report.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..model import Array, Samples
from ..model.messages import count, listing
from ..sheet.columns import words_of
from ..sheet.patients import names_patients, patient_column
from .betas import too_faint

MOST_FAILED_PROBES, MANY_FAILED_PROBES = 0.10, 0.05
CONTROL_STEPS = {
    "conversion_1": ("Bisulphite conversion I", 1),
    "conversion_2": ("Bisulphite conversion II", 1),
    "staining": ("Staining", 5),
    "extension": ("Extension", 5),
    "hybridisation": ("Hybridisation", 1),
    "target_removal": ("Target removal", 1),
    "specificity": ("Specificity", 1),
    "non_polymorphic": ("Non-polymorphic", 5),
}
"""Each step's title, and the least ratio of its controls that Illumina expects."""
_UNCONVERTED_BELOW = 0.5
"""An array fails only if unconverted DNA clearly outshines converted DNA in every conversion control."""

FEW_READS, TOO_FEW_READS = 3_000, 1_000
"""Reads over all of a panel's markers. docs/raw-input.md shows the error at each."""
SHALLOW, TOO_SHALLOW = 10, 4
"""Reads at one CpG. No number of markers makes up for these where a method reads the spread of betas."""

_DENSITY_BINS = np.linspace(0, 1, 51)
DENSITY_COLUMNS = {f"density {middle:.2f}": middle for middle in _DENSITY_BINS[1:] - 0.01}
_DENSITY_PROBES = 20_000
_LEADING_COLUMNS = ("assay", "failed_probes", "predicted_sex", "stated_sex", "person")
_SEX_COLUMN = re.compile(r"((reported|recorded|patient|donor|demographic|sample) )?(sex|gender)( ch1)?")
_SEXES = dict.fromkeys(["f", "female", "woman"], "female") | dict.fromkeys(["m", "male", "man"], "male")


def density_rows(probes: int) -> np.ndarray:
    """Evenly spaced rows, enough to draw a distribution from."""
    return np.arange(0, probes, max(1, probes // _DENSITY_PROBES))


def density(betas: Array) -> dict[str, float]:
    """The distribution of one sample's betas, as ``DENSITY_COLUMNS``."""
    counts = np.histogram(betas[~np.isnan(betas)], len(DENSITY_COLUMNS), (0, 1))[0]
    return dict(zip(DENSITY_COLUMNS, counts * len(counts) / max(counts.sum(), 1), strict=True))


def typical_reads(reads: Array) -> float:
    """The even depth that would give the same sampling noise: the harmonic mean."""
    return float(len(reads) / np.sum(1 / reads)) if len(reads) else 0.0


def failed_arrays(table: pd.DataFrame) -> dict[str, str]:
    """The arrays that cannot be trusted, with every reason."""
    signal = (table["methylated_signal"] + table["unmethylated_signal"]) / 2
    reasons = defaultdict(list, {name: [reason] for name, reason in too_faint(signal).items()})
    for name, share in table["failed_probes"][table["failed_probes"] > MOST_FAILED_PROBES].items():
        reasons[name].append(f"{share:.0%} of its probes are no brighter than the background.")
    for name in table.index[table[["conversion_1", "conversion_2"]].max(axis=1) < _UNCONVERTED_BELOW]:
        reasons[name].append("Its control probes show that bisulphite conversion failed.")
    return {name: " ".join(reasons[name]) for name in table.index if name in reasons}


def findings(samples: Samples, markers: ArrayLike) -> tuple[dict[str, str], dict[str, list[str]]]:
    """What raw input adds to a verdict: reasons why samples are unreliable, and doubts, by sample.

    Args:
        markers: how many markers each sample's estimate rests on, or NaN where that is not known.
    """
    unreliable, doubts = {}, _doubts(samples)
    if "reads" in samples.quality:
        depths = samples.quality["reads"]
        for name, reads in (depths * np.asarray(markers, float)).items():
            total = "" if np.isnan(reads) else f", or {reads:,.0f} reads in all at the markers"
            sentence = f"Its coverage is about {depths[name]:.0f} per CpG{total}"
            if depths[name] == 0:
                unreliable[name] = "No probe's CpG has enough reads."
            elif reads < TOO_FEW_READS or depths[name] < TOO_SHALLOW:
                unreliable[name] = f"{sentence}: too little to tell cell types apart."
            elif reads < FEW_READS or depths[name] < SHALLOW:
                doubts.setdefault(name, []).append(f"{sentence}, so shares may be several points off.")
    return unreliable, doubts


def _doubts(samples: Samples) -> dict[str, list[str]]:
    """What a laboratory should look into before it relies on a sample, whatever the panel."""
    table, doubts = samples.quality, defaultdict(list)
    if "reads" in table:
        for name in table.index[table["reads"].isna() & table["probes_measured"].notna()]:
            doubts[name].append("Its file has no read counts, so its coverage is unknown.")
    if "failed_probes" not in table:
        return dict(doubts)
    failed = table["failed_probes"]
    for name, share in failed[(failed > MANY_FAILED_PROBES) & (failed <= MOST_FAILED_PROBES)].items():
        doubts[name].append(f"{share:.1%} of its probes are no brighter than the background.")
    conversion = table[["conversion_1", "conversion_2"]]
    for name in table.index[(conversion.min(axis=1) < 1) & (conversion.max(axis=1) >= _UNCONVERTED_BELOW)]:
        doubts[name].append("Its control probes suggest incomplete bisulphite conversion.")
    stated, predicted = stated_sex(samples), table["predicted_sex"]
    for name in table.index[stated.notna() & predicted.notna() & (stated != predicted)]:
        caveat = " 27K has few Y probes to tell by." if table["assay"][name] == "27K" else ""
        tumour = ", or a tumour that has lost Y" if stated[name] == "male" else ""
        doubts[name].append(
            f"The sheet says {stated[name]}, but the array reads {predicted[name]}: "
            f"it may be another person's sample{tumour}.{caveat}"
        )
    for name, doubt in _identity_doubts(samples):
        doubts[name].append(doubt)
    return dict(doubts)


def quality_status(samples: Samples) -> pd.DataFrame:
    """Each sample's ``status`` (passed, check or failed) and its ``findings``, in words."""
    too_shallow, doubts = findings(samples, markers=np.nan)
    failed, names = {**too_shallow, **samples.rejected}, samples.quality.index
    status = ["failed" if it in failed else "check" if it in doubts else "passed" for it in names]
    found = [" ".join([failed.get(it, ""), *doubts.get(it, [])]).strip() for it in names]
    return pd.DataFrame({"status": status, "findings": found}, names)


def quality_table(samples: Samples) -> pd.DataFrame:
    """Quality control of IDAT or sequencing input: each sample's status, findings and measurements.

    Signals are log₂ medians. Samples with the same number in ``person`` have the same SNP genotypes.
    The last columns of an array are the ratios of its control probes.
    """
    measures = samples.quality.drop(columns=list(DENSITY_COLUMNS), errors="ignore")
    measures = measures.assign(stated_sex=stated_sex(samples)).dropna(axis=1, how="all")
    leading = [it for it in _LEADING_COLUMNS if it in measures]
    measures = measures[[*leading, *measures.columns.drop(leading)]]
    whole = {column: "Int64" for column in ("person", "probes_measured") if column in measures}
    return quality_status(samples).join(measures.astype(whole))


def quality_summary(samples: Samples) -> list[str]:
    """A few sentences on the whole cohort. Unlike the findings, they name samples."""
    table = quality_table(samples)
    failed, doubtful = (table.index[table["status"] == status] for status in ("failed", "check"))
    passed = len(table) - len(failed) - len(doubtful)
    lines = [f"{passed:,} of {count(len(table), 'sample')} passed quality control."]
    if len(failed):
        lines.append(f"Failed, and marked unreliable in every result: {listing(failed)}.")
    if len(doubtful):
        lines.append(f"To check: {listing(doubtful)}.")
    if groups := [" = ".join(names) for names in same_person(samples)]:
        lines.append(f"By their SNP probes, these are one person: {listing(groups)}.")
    elif "person" in table and table["person"].count() > 1:
        lines.append(f"The SNP probes of {table['person'].count():,} samples show as many different people.")
    elif "failed_probes" in table and len(table) > 1:
        lines.append("Too few samples have SNP genotypes to tell whether two are one person.")
    weak = [
        title
        for step, (title, least) in CONTROL_STEPS.items()
        if step in table and (table[step] < least).any()
    ]
    if weak:
        lines.append(f"Control probes are below their limit in some arrays for: {', '.join(weak)}.")
    return lines


def stated_sex(samples: Samples) -> pd.Series:
    """The sheet's word on each sample, as "female" or "male". Codes such as 1 and 2 are not guessed at."""
    for name, cells in samples.sheet.items():
        if _SEX_COLUMN.fullmatch(words_of(name)):
            return cells.astype("str").str.lower().map(_SEXES).astype("str")
    return pd.Series(index=samples.sheet.index, dtype="str")


def same_person(samples: Samples) -> list[list[str]]:
    """The sets of samples whose SNP probes show one person."""
    if "person" not in samples.quality:
        return []
    return [list(rows.index) for _, rows in samples.quality.groupby("person") if len(rows) > 1]


def _identity_doubts(samples: Samples) -> list[tuple[str, str]]:
    """Where the sheet's patients and the people that the SNPs show are grouped differently."""
    sheet = samples.sheet
    # A matched pair is two people, and a column that repeats may only mark who is a case.
    named = [it for it in sheet if names_patients(it) and "pair" not in words_of(it)]
    columns = [it for it in named if it == patient_column(sheet) or sheet[it].dropna().is_unique]
    if not columns:
        return []
    both = pd.DataFrame({"stated": sheet[columns[0]], "found": samples.quality["person"]}).dropna()
    merged = both.index[both.groupby("found")["stated"].transform("nunique") > 1]
    split = both.index[both.groupby("stated")["found"].transform("nunique") > 1]
    return [
        *((name, "Its SNP probes match a sample that the sheet gives to another person.") for name in merged),
        *((name, "Its SNP probes differ from those of the same person's other sample.") for name in split),
    ]
