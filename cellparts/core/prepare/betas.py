"""Methylation on any scale, to betas."""

import numpy as np
import pandas as pd

from ..model import Array, InputError
from ..model.messages import count, listing

METHYLATION_SCALES = {"beta": "betas", "percent": "percentages", "m": "M-values", "1-beta": "1 − β"}
"""What methylation values can be stated to be, with the plain words for each."""

LOWEST_INTENSITY = 10.5
"""A sample fails below this mean of its methylated and unmethylated log2 medians."""

ILLUMINA_OFFSET = 100
_STRAY = 0.5
"""How far outside 0–1 batch correction or noise can push a beta."""
_CONVERSIONS = {
    "beta": "Read the values as betas.",
    "percent": "Took the values as percentages and divided them by 100.",
    "m": "Took the values as M-values and converted them to betas, 2^M / (1 + 2^M).",
    "1-beta": "Took the values as 1 − β and subtracted them from 1.",
}
_ROWS_AT_A_TIME = 4096


def detect_scale(values: Array) -> str:
    """Tell betas, percentages and M-values apart, by what most samples of features × samples hold."""
    if _all_betas(values):
        return "beta"
    filled = (~np.isnan(values)).sum(axis=0)

    def typical(found: np.ndarray) -> float:
        return float(np.median(found.sum(axis=0)[filled > 0] / filled[filled > 0]))

    if typical((values >= -0.25) & (values <= 1.25)) >= 0.9 and typical(values < -_STRAY) < 0.05:
        return "beta"
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.01, 0.99]) if finite.size else (0, 0)
    if typical(values < -0.25) >= 0.05 and typical(np.isfinite(values) & (np.abs(values) > 20)) < 0.02:
        _refuse_z_scores(values)
        return "m"
    if typical((values >= -25) & (values <= 125)) >= 0.9 and high > 25:
        return "percent"
    raise InputError(
        f"Its values run from {low:.3g} to {high:.3g}, which fits neither betas (0–1), percentages nor "
        f"M-values. Export betas, or state the scale: {', '.join(METHYLATION_SCALES)}."
    )


def to_betas(values: Array, scale: str) -> tuple[Array, list[str]]:
    """Convert, in place where the array can be written to. What cannot be a beta becomes missing."""
    notes = [_CONVERSIONS[scale]]
    if scale == "beta" and _all_betas(values):
        return values, notes
    values = values if values.flags.writeable else values.copy()
    impossible = stray = 0
    for start in range(0, len(values), _ROWS_AT_A_TIME):
        rows = values[start : start + _ROWS_AT_A_TIME]
        rows[:] = _converted(rows, scale)
        outside = _impossible(rows)
        rows[outside] = np.nan
        impossible += int(outside.sum())
        stray += int(np.sum((rows < 0) | (rows > 1)))
    if impossible:
        notes.append(f"Took {count(impossible, 'value')} far outside the range of betas as missing.")
    if stray:
        notes.append(f"Kept {count(stray, 'beta')} just outside 0–1, as batch correction leaves them.")
    return values, notes


def off_scale(values: Array, scale: str, samples: list[str]) -> dict[str, str]:
    """The samples that are on another scale than the file, with the reason. It is an error if all are."""
    if scale == "beta" and _all_betas(values):
        return {}
    filled = (~np.isnan(values)).sum(axis=0)
    wrong = _impossible(_converted(values, scale)).sum(axis=0) > 0.1 * filled
    if scale in ("percent", "m"):
        like_betas = ((values >= 0) & (values <= 1)).sum(axis=0)
        wrong |= (like_betas == filled) & (filled >= 20)
    if wrong.any() and wrong[filled > 0].all():
        raise InputError(
            f"Its values run from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}, which does not fit "
            f"the scale '{scale}'. State another, or leave the scale to be detected."
        )
    reason = f"Its values are not on the scale of the other samples ({scale})."
    return {samples[column]: reason for column in np.flatnonzero(wrong)}


def signal_betas(methylated: Array, unmethylated: Array) -> Array:
    """Illumina's β = M / (M + U + 100). A probe with no signal at all is missing."""
    methylated, unmethylated = np.maximum(methylated, 0), np.maximum(unmethylated, 0)
    total = methylated + unmethylated
    return methylated / np.where((total > 0) & (total < np.inf), total + ILLUMINA_OFFSET, np.nan)


def faint_samples(methylated: Array, unmethylated: Array, samples: list[str]) -> dict[str, str]:
    """The samples whose arrays are too dim to trust, with the reason."""
    medians = np.array([pd.DataFrame(signal).median() for signal in (methylated, unmethylated)])
    return too_faint(pd.Series(np.log2(np.maximum(medians, 1)).mean(axis=0), samples))


def too_faint(levels: pd.Series) -> dict[str, str]:
    """The same, from each sample's mean of its two log2 medians."""
    return {
        sample: f"Its median log₂ intensity is {level:.2f}, below the quality limit of {LOWEST_INTENSITY}."
        for sample, level in levels[levels < LOWEST_INTENSITY].items()
    }


def rejection_notes(rejected: dict[str, str]) -> list[str]:
    """One sentence on the samples that failed."""
    note = f"{count(len(rejected), 'sample')} failed quality control: {listing(rejected)}."
    return [note] if rejected else []


def _all_betas(values: Array) -> bool:
    return bool(np.fmin.reduce(values, None, initial=0) >= 0 and np.fmax.reduce(values, None, initial=1) <= 1)


def _converted(values: Array, scale: str) -> Array:
    if scale == "m":
        # No array gives a finite M-value this large: it is a code for "missing", such as -999.
        powers = np.exp2(-np.where(values == -np.inf, values, np.maximum(values, -1000)))
        return np.where(np.isfinite(values) & (np.abs(values) > 64), np.inf, 1 / (1 + powers))
    return values / 100 if scale == "percent" else 1 - values if scale == "1-beta" else values


def _impossible(betas: Array) -> np.ndarray:
    return (betas < -_STRAY) | (betas > 1 + _STRAY)


def _refuse_z_scores(values: Array) -> None:
    complete = values[np.isfinite(values).all(axis=1)]
    if min(complete.shape) >= 3 and complete.mean(axis=1).var() < 0.01 * complete.var():
        raise InputError(
            "Its values look like z-scores or residuals: every probe averages the same. They have lost "
            "each probe's level, so they cannot be split into cell types. Use betas or M-values."
        )
