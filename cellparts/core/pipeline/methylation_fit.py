"""How well a methylation panel explains each sample, and the signs of cells that the panel lacks.

The reported error is CETYGO's (Vellame et al. 2023): the root mean square left by non-negative least
squares. The rules first allow each sample its own offset and scale, as laboratories differ in both.
docs/trust.md gives the rules and the data behind their limits.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.least_squares import Design, determined
from ..kernels.sums import Sums
from ..model import Array, Panel, Problem
from ..model.method import rows_where
from ..model.tree import BLOOD_CELLS
from ..parallel import by_blocks
from .findings import WELL_DESCRIBED, Findings, quantiles

# The misfit that is usual for any sample, and what a whole sample of a solid type or of tumour adds.
_USUAL_MISFIT, _SOLID_MISFIT, _TUMOUR_MISFIT = 0.08, 0.14, 0.5
_SCALES = (0.75, 1.15)  # the range over which laboratories compress or stretch betas
# The unlisted share that is usual for any sample, and what solid types and tumour add.
_USUAL_UNLISTED, _SOLID_UNLISTED, _TUMOUR_UNLISTED = 0.10, 0.25, 0.5
_UNMETHYLATED, _FEWEST_UNMETHYLATED, _USUAL_GAIN = 0.2, 15, 0.095
_TOTAL_WITHIN = 0.3
_NOT_BLOOD = 0.15  # one and a half times CETYGO's limit
_LEAST_SLOPE = 0.22
_FLAT = 0.15  # a profile with a smaller standard deviation has no pattern for a sample to follow
_INVERTED_CORRELATION = 0.7


class _Kinds(NamedTuple):
    """Which columns are tumour, and which are normal cells of solid tissue. The rest are blood cells."""

    tumour: NDArray[np.bool_]
    solid: NDArray[np.bool_]


class _Signs(NamedTuple):
    """Figures of each sample's fit.

    Attributes:
        error, correlation, total: of plain non-negative least squares; the total is its coefficients'.
        steepest: the upper bound of the sample's slope on its fitted profile. Noise has no slope.
        misfit, unlisted, gain: three signs of other cells, each as a multiple of its limit.
    """

    error: Array
    correlation: Array
    total: Array
    steepest: Array
    misfit: Array
    unlisted: Array
    gain: Array


def methylation_fit(problem: Problem) -> Findings:
    """Rebuild each sample from the panel's profiles, and say what is wrong with the match."""
    kinds = _kinds(problem.panel)
    design = Design(np.column_stack([problem.x, np.median(problem.x, axis=1), np.ones(len(problem.x))]))
    measure = partial(_measure, design, kinds, _variances(problem, kinds))
    sampling = _sampling_variance(problem)
    signs = _Signs(*by_blocks(measure, np.column_stack([problem.y, sampling]), size=512).T)

    failed = signs.steepest < _LEAST_SLOPE
    if not (kinds.tumour | kinds.solid).any():
        failed |= signs.error**2 > _NOT_BLOOD**2 + sampling
    failures = {
        row: f"The panel does not describe this sample (error {signs.error[row]:.2f}). "
        "It may be another tissue, a failed assay, or values on the wrong scale."
        for row in rows_where(failed)
    }
    if (poor := np.flatnonzero(failed | (signs.misfit > 1))).size:
        opposite = np.column_stack([1 - problem.y[poor], sampling[poor]])
        flipped = _Signs(*by_blocks(measure, opposite, size=512).T)
        inverted = (flipped.correlation > _INVERTED_CORRELATION) & (flipped.error < 0.75 * signs.error[poor])
        failures |= dict.fromkeys(
            poor[inverted].tolist(),
            "The values look inverted (1 − β): the panel fits only their opposite. Flip them and run again.",
        )
    figures = {"error": signs.error, "fit_r": signs.correlation}
    doubts = _doubts(signs, has_tumour=bool(kinds.tumour.any()))
    return Findings(fine=WELL_DESCRIBED, figures=figures, doubts=[doubts], failures=failures)


def _doubts(signs: _Signs, *, has_tumour: bool) -> dict[int, str]:
    """Each sample's most telling doubt: a later one replaces an earlier one."""
    doubts = {
        row: f"The panel's profiles add up to {signs.total[row]:.0%} of this sample's betas, not to 100%. "
        "It may hold a cell type that the panel lacks, or be on another scale."
        for row in rows_where(np.abs(signs.total - 1) > _TOTAL_WITHIN)
    }
    unlike = "more tumour than was found, or " if has_tumour else ""
    for row in rows_where(signs.misfit > 1):
        doubts[row] = (
            f"The panel describes this sample only loosely (error {signs.error[row]:.2f}). "
            f"It may hold {unlike}a cell type that the panel lacks, or be of low quality."
        )
    for row in rows_where(signs.unlisted > 1):
        doubts[row] = (
            "The marks of the panel's cell types are too faint to account for the whole sample. It probably "
            "holds a cell type that the panel lacks, whose share has then gone to the others."
        )
    for row in rows_where(signs.gain > 1):
        doubts[row] = (
            "CpGs that the panel's tissue cells leave unmethylated are methylated here. The sample may hold "
            "tumour, or another cell type that the panel lacks, whose share has then gone to the others."
        )
    return doubts


def _sampling_variance(problem: Problem) -> Array:
    """By sample, the variance that counting a limited number of reads adds to a beta. Arrays have none."""
    names, y = problem.samples.values.columns, problem.y
    if "reads" not in problem.samples.quality:
        return np.zeros(len(y))
    reads = problem.samples.quality["reads"].reindex(names).to_numpy(float)
    spread = np.nansum(y * (1 - y), axis=1) / (~np.isnan(y)).sum(axis=1).clip(1)
    return np.nan_to_num(spread / (reads - 1).clip(1))


def _kinds(panel: Panel) -> _Kinds:
    """An unfamiliar name counts as a blood cell among blood cells, and otherwise as a solid type."""
    mains = np.array([node.main.key if (node := panel.place(name)) else "" for name in panel.centroids])
    blood = np.isin(mains, BLOOD_CELLS)
    if blood.any() and (blood | (mains == "")).all():
        blood[:] = True
    return _Kinds(tumour=mains == "tumour", solid=~blood & (mains != "tumour"))


@np.errstate(invalid="ignore", divide="ignore")
def _measure(design: Design, kinds: _Kinds, variances: Array | None, block: Array) -> Array:
    """The columns of ``_Signs``. Most follow from sums of products, which is quick.

    Args:
        design: the panel's profiles, their median, and a column of ones.
        variances: markers × types, between individuals, if the misfit is to allow for them.
        block: for each sample, its betas, and then their sampling variance.
    """
    y, sampling, types = block[:, :-1], block[:, -1], design.x.shape[1] - 2
    filled = np.where(np.isnan(y), 0, y)
    raw = Sums(*design.normal_equations(y), np.vecdot(filled, filled))
    markers, centred = raw.gram[:, -1, -1], raw.centred()

    plain, amounts = raw.fit(types), centred.fit(types)
    amounts = np.where(np.isnan(amounts), plain, amounts)  # profiles that add up to a constant
    noise, scale = np.sqrt(centred.left_by(amounts) / markers), amounts.sum(axis=1)
    variation, covariation = centred.of_mixture(plain)
    spread = variation * centred.squares

    shares = plain / plain.sum(axis=1, keepdims=True)
    tumour, solid = shares[:, kinds.tumour].sum(axis=1), shares[:, kinds.solid]
    usual = _USUAL_MISFIT**2 + (_TUMOUR_MISFIT * tumour) ** 2
    usual_unlisted = _USUAL_UNLISTED + _SOLID_UNLISTED * solid.sum(axis=1) + _TUMOUR_UNLISTED * tumour
    # A tumour may be unlike the panel's and yet keep the pattern of normal cells, or the reverse.
    slopes = [_steepest_slope(centred, part, noise, markers) for part in (shares, shares * ~kinds.tumour)]
    offset = (raw.moment[:, -1] - np.vecdot(amounts, raw.gram[:, -1, :types])) / markers
    if variances is None:
        left, usual = noise**2, usual + _SOLID_MISFIT**2 * np.vecdot(solid, solid)
    else:
        left = _steady_misfit(y - amounts @ design.x[:, :types].T - offset[:, None], amounts**2 @ variances.T)
    gain = _gained_methylation(design.x[:, :types], y, kinds, amounts) - offset
    signs = _Signs(
        error=np.sqrt(raw.left_by(plain) / markers),
        correlation=covariation / np.sqrt(np.where(spread > 1e-10, spread, np.nan)),
        total=plain.sum(axis=1),
        steepest=np.maximum(*slopes),
        misfit=np.sqrt((left - sampling).clip(0)) / scale.clip(*_SCALES) / np.sqrt(usual),
        unlisted=_unlisted_share(centred, noise) / usual_unlisted,
        gain=gain / np.sqrt(_USUAL_GAIN**2 + sampling),
    )
    return np.column_stack(signs)


def _variances(problem: Problem, kinds: _Kinds) -> Array | None:
    """How much individuals differ at each marker, for a panel of solid tissue that records it."""
    spread = problem.panel.spread
    if spread is None or not kinds.solid.any():
        return None
    variances = spread.reindex_like(problem.panel.centroids).to_numpy(float) ** 2
    known = np.isfinite(variances)
    return np.where(known, variances, variances[known].mean()) if variances[known].any() else None


def _steady_misfit(residuals: Array, expected: Array) -> Array:
    """The mean square residual over the half of a sample's markers at which individuals differ least.

    Another person's tissue cells depart from the panel where the panel's own did. A foreign cell does so
    anywhere.
    """
    expected = np.where(np.isnan(residuals), np.nan, expected)
    steady = expected <= quantiles(expected, 0.5)[:, None]
    return np.where(steady, residuals**2, 0).sum(axis=1) / steady.sum(axis=1)


def _steepest_slope(centred: Sums, shares: Array, noise: Array, markers: Array) -> Array:
    """The slope of each sample on a mixture, plus two standard errors. A flat mixture sets no bound."""
    shares = np.nan_to_num(shares) + 0.01
    variation, covariation = centred.of_mixture(shares / shares.sum(axis=1, keepdims=True))
    slope = covariation / variation + 2 * noise / np.sqrt(variation)
    return np.where(variation > _FLAT**2 * markers, slope, np.inf)


def _unlisted_share(centred: Sums, noise: Array) -> Array:
    """The share of a cell that bears no type's marks, less its standard error.

    A marker sets one type apart from the rest, and a cell of any other type looks like the rest there.
    So the median profile stands in for whatever the panel lacks.
    """
    amounts, variance = centred.fit(centred.moment.shape[1]), np.full(len(centred.gram), np.nan)
    sound = determined(centred.gram)
    variance[sound] = np.linalg.inv(centred.gram[sound])[:, -1, -1]
    return (amounts[:, -1] - noise * np.sqrt(variance)) / amounts.sum(axis=1)


def _gained_methylation(x: Array, y: Array, kinds: _Kinds, amounts: Array) -> Array:
    """The ninth decile of the residuals where all solid types are unmethylated, or NaN.

    Tumours methylate such CpGs, while normal individuals hardly differ there. On a panel with a tumour
    column, or of blood cells alone, it is no sign of a missing type.
    """
    unmethylated = x[:, kinds.solid].max(axis=1, initial=0) < _UNMETHYLATED
    if kinds.tumour.any() or not kinds.solid.any() or not unmethylated.any():
        return np.full(len(y), np.nan)
    residual = y[:, unmethylated] - amounts @ x[unmethylated].T
    enough = (~np.isnan(residual)).sum(axis=1) >= _FEWEST_UNMETHYLATED
    return np.where(enough, quantiles(residual, 0.9), np.nan)
