"""Tumour shares in two steps: how the samples compare, and then how pure the purest one is.

Each gene's expected value is a straight line in the share. Those lines fix the shares up to one
common factor, since half as much of a tumour twice as unusual gives the same means. The likelihood
alone settles that factor badly: it reads any measurement noise as more tumour.
"""

from dataclasses import dataclass

import numpy as np

from ...model import Array, InputError, Progress, silent
from .likelihood import Genes

LOWEST_SHARE, HIGHEST_SHARE = 0.01, 0.99

_BORROWED = 4  # degrees of freedom that each gene's variance takes from the typical gene
_HEAVY_TAILS = 4  # degrees of freedom of the residuals
_ROUNDS = 40
_LIKELIHOOD_VALUES = 10_000
_TAIL = 0.002
_CLEAR = 4.0  # standard errors
_WIDE_TAILS = 20.0  # a fold change this large implies genes that the tumour all but lacks


@dataclass(frozen=True, kw_only=True, eq=False)
class Lines:
    """The genes' lines through the normals and the samples.

    Attributes:
        relative: each sample's share, over that of the purest.
        fold, error: each gene's level in the purest sample over its normal level, and the standard error.
        misfit: each sample's typical residual, in standard deviations.
        likeness: how much of a matched normal's own deviation shows in its tumour sample, from 0 to 1.
        fewest: the size of the smaller group, which limits how well the errors are known.
    """

    relative: Array
    fold: Array
    error: Array
    misfit: Array
    likeness: float
    fewest: int

    @property
    def z(self) -> Array:
        """How far each gene's fold is from the typical gene's, in standard errors."""
        return (self.fold - np.median(self.fold)) / self.error

    def differing(self) -> tuple[bool, bool]:
        """Whether more genes than chance gives lie clearly below the typical gene, and clearly above."""
        return _beyond_chance(-self.z, self.fewest), _beyond_chance(self.z, self.fewest)


def stand_out(mixed: Array, normals: Array) -> bool:
    """Whether any sample, or their mean, lies outside the normals' own variation.

    The lines cannot tell: where the normals are of two kinds, they take one kind for tumour.
    """
    logs, size = np.log(normals), normals.shape[1]
    shifts = np.log(mixed).T - logs.mean(axis=1)
    variance = _moderated(size * logs.var(axis=1), size - 1)
    return any(
        _beyond_chance(np.abs(shift - np.median(shift)) / np.sqrt(variance * (1 / size + 1 / number)), size)
        for shift, number in [(shifts.mean(axis=0), len(shifts)), *((shift, 1) for shift in shifts)]
    )


def _beyond_chance(z: Array, fewest: int) -> bool:
    return bool((z > _CLEAR * (1 + 3 / fewest)).sum() >= max(3, 0.005 * len(z)))


def fit_lines(mixed: Array, normals: Array, own: Array | None, progress: Progress = silent) -> Lines:
    """Alternate weighted regressions for the genes and for the samples. Values are positive, genes in rows.

    Args:
        own: shaped like ``mixed``: each sample's matched normal, or the normals' mean if it has none.
    """
    level = normals.mean(axis=1, keepdims=True)
    ratios, size = mixed / level, normals.shape[1]
    deviation = None if own is None else own / level - 1
    normal_variance = _moderated(((normals / level - 1) ** 2).sum(axis=1), size - 1)
    anchor = size / normal_variance

    logs = np.log(ratios).clip(-3, 3) / np.sqrt(normal_variance + 0.05)[:, None]
    x = np.ones(ratios.shape[1])
    for _ in range(5):
        x = np.abs(logs @ x @ logs) + 1e-12
        x /= x.max()
    lowest = 0.3 * ratios.min(axis=1, keepdims=True)
    weights = np.broadcast_to(10 / ratios.mean(axis=1, keepdims=True) ** 2, ratios.shape)
    personal: Array | float = 0.0
    likeness = 0.0
    for done in range(_ROUNDS):
        progress(done / _ROUNDS, "Comparing the samples")
        weighted = weights * (ratios - personal)
        ones, cross, squares = weights.sum(axis=1) + anchor, weights @ x, weights @ x**2
        total, moment = weighted.sum(axis=1) + anchor, weighted @ x
        determinant = ones * squares - cross**2
        base = (squares * total - cross * moment) / determinant
        slope = (ones * moment - cross * total) / determinant
        new = np.maximum((slope @ weighted - (slope * base) @ weights) / (slope**2 @ weights + 1e-300), 1e-9)
        fitted = base[:, None] + np.outer(slope, new)
        if deviation is not None:
            likeness, personal = _personal_part(ratios - fitted, deviation, weights, new)
        fitted = np.maximum(fitted + personal, lowest)
        residuals = (ratios / fitted - 1) ** 2
        variance = _moderated(residuals.sum(axis=1), len(x) - 1)[:, None]
        residuals /= variance
        weights = (_HEAVY_TAILS + 1) / ((_HEAVY_TAILS + residuals) * variance * fitted**2)
        top = new.max()
        x, moved = new / top, np.abs(new / top - x).max()
        if moved < 1e-4:
            break
    base = np.maximum(base, 0.1)
    rise = slope * top / base
    error = np.sqrt((ones * top**2 + 2 * rise * cross * top + rise**2 * squares) / determinant) / base
    misfit = np.sqrt(np.median(residuals, axis=0))
    return Lines(
        relative=x, fold=1 + rise, error=error, misfit=misfit, likeness=likeness, fewest=min(size, len(x))
    )


def top_by_reference(lines: Lines, rows: np.ndarray, ratios: Array, known: Array) -> float:
    """The purest sample's share, from genes whose fold change in pure tumour is ``known``.

    Their ``ratios`` to the normal level are regressed afresh: a known level is a mean, which the
    outlier-resistant lines fall short of.
    """
    weights = lines.relative / (1 + np.outer(lines.fold[rows] - 1, lines.relative)).clip(0.05) ** 2
    seen, full, top = np.vecdot(weights, ratios - 1) / (weights @ lines.relative), known - 1, 0.5
    if np.abs(np.log2(known + 1e-3)).max() < 0.5:
        raise InputError(
            "The reference genes have the same level in tumour as in the normal samples, so they say "
            "nothing about the share. Choose genes that differ at least twofold."
        )
    for _ in range(5):
        variance = lines.error[rows] ** 2 + (0.1 * top * known) ** 2
        top = float((full / variance) @ seen / ((full / variance) @ full))
    if not 0 < top < 1.25 or np.median((seen - top * full) ** 2 / variance) > _CLEAR**2:
        raise InputError(
            "No tumour share gives the samples these reference genes. Check that they hold each gene's "
            "level in pure tumour, in the units of the normal samples."
        )
    return top


def top_by_extremes(lines: Lines) -> tuple[float, bool]:
    """The share at which the tumour's most lowered genes fall as far, in logs, as its most raised ones rise.

    Real tumours raise some genes a hundredfold, and then this is the share at which the lowest genes
    are absent from the tumour, whatever the exact symmetry. The flag says whether that is the case.
    """
    tops = np.linspace(LOWEST_SHARE, 1, 2000)[:, None]
    low, middle, high = (1 + (_true_quantiles(lines) - 1) / tops).T
    best = np.append(np.flatnonzero((low > 0) & (low * high >= middle**2)), len(tops) - 1)[0]
    return float(tops[best, 0]), bool(high[best] > _WIDE_TAILS * middle[best])


def top_by_likelihood(lines: Lines, genes: Genes) -> float:
    """The share at which DeMix's likelihood peaks on the clearest genes, refitted for each share tried."""
    clearest = np.argsort(-np.abs(lines.z), kind="stable")[: max(100, len(lines.fold) // 4)]
    rows = clearest[
        :: max(1, min(len(clearest) * len(lines.relative) // _LIKELIHOOD_VALUES, len(clearest) // 100))
    ]
    some = Genes(genes.mixed[rows], genes.normal_mean[rows], genes.normal_sd[rows])

    def best(tops: Array) -> float:
        totals = [some.fit(np.maximum(top * lines.relative, LOWEST_SHARE))[:, 2].sum() for top in tops]
        return float(tops[np.argmax(totals)])

    rough = best(np.linspace(0.09, HIGHEST_SHARE, 7))
    return best(np.unique((rough + np.linspace(-0.075, 0.075, 7)).clip(0.02, HIGHEST_SHARE)))


def _moderated(squares: Array, freedom: int) -> Array:
    typical = max(float(np.median(squares)) / freedom, 1e-6)
    return (squares + _BORROWED * typical) / (freedom + _BORROWED)


def _personal_part(residuals: Array, deviation: Array, weights: Array, x: Array) -> tuple[float, Array]:
    """What the matched normals explain: their deviation, times a line in the share."""
    weighted = weights * deviation
    strength, moment = (weighted * deviation).sum(axis=0), (weighted * residuals).sum(axis=0)
    design = np.column_stack([np.ones(len(x)), x])
    line = np.linalg.lstsq(design.T * strength @ design, moment @ design)[0]
    return float(np.clip(line[0], 0, 0.99)), deviation * (design @ line).clip(0, 1)


def _true_quantiles(lines: Lines) -> Array:
    """The two tails and the median of the folds, with their measurement error taken out by EM."""
    fold = np.maximum(lines.fold, 1e-3)
    grid = np.linspace(np.log(fold.min()), np.log(fold.max()) + 1e-6, 300)
    width = (lines.error / fold).clip(max(0.005, (grid[1] - grid[0]) / 2), 2)
    chance = np.exp(-0.5 * np.minimum(((np.log(fold)[:, None] - grid) / width[:, None]) ** 2, 55))
    mass = np.full(len(grid), 1 / len(grid))
    for _ in range(60):
        mass *= 1 / (chance @ mass) @ chance / len(fold)
        mass += 1e-12
    return np.exp(np.interp([_TAIL, 0.5, 1 - _TAIL], np.cumsum(mass) - mass / 2, grid))
