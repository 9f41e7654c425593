"""ARIC (Zhang et al. 2022): prune collinear markers, drop outliers, then weighted ν-SVR."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.huber import huber
from ..kernels.least_squares import ROUND_OFF, Design, determined
from ..model import Array, Fit, InputError, Method, Option, Problem
from ..model.protocol import PanelRecipe
from ._cohort import by_identifier, fit_cohort, shares, thin_ones_alone, with_other, with_remainder
from ._svr import BLOCK, closest, require_intercept, svr_candidates
from ._units import on_panel_level

_EXTREMES = 100  # markers kept at each end of each pair's ratio when preselecting
_STRONG_PULL = 0.15  # between the SVR's shares and those of the robust fit on the same markers
_LOWEST_LEVEL = 100  # of expression: on small numbers the SVR's fixed penalty would outweigh the data


def solve(problem: Problem) -> Fit:
    """Every step, the choice of markers included, sees one sample's own markers alone."""
    options = problem.options
    problem, notes = on_panel_level(problem, remainder=options["unknown"])
    x, y = by_identifier(problem)
    useful = (x > 0).any(axis=1)
    if useful.sum() < options["delcol_factor"]:
        raise InputError(
            f"aric needs at least {options['delcol_factor']} markers (its delcol_factor), and panel "
            f"{problem.panel.name} shares {useful.sum()} with the samples. Use rpc, nnls or cp."
        )
    require_intercept(problem)
    betas = problem.panel.modality == "methylation"
    scale = options["scale"] * (1 if betas else max(1, _LOWEST_LEVEL / np.abs(x).mean()))
    kernel = partial(thin_ones_alone, _Aric(x[useful] * scale, options), x.shape[1])
    fitted = fit_cohort(kernel, y[:, useful] * scale, problem.progress, size=BLOCK)
    fractions, robust = fitted.swapaxes(0, 1)
    pull = np.abs(shares(fractions) - shares(robust)).max(axis=1)
    doubts = {
        row: f"ARIC's penalty moved a share by {pull[row]:.0%}, as on few markers. Try scale=1, or rpc."
        for row in np.flatnonzero(betas & (pull > _STRONG_PULL)).tolist()
    }
    if not options["unknown"]:
        return Fit(fractions=fractions, doubts=doubts, notes=notes)
    return Fit(
        fractions=with_remainder(fractions), cell_types=with_other(problem), doubts=doubts, notes=notes
    )


class _Aric:
    """The kernel for one panel. Its marker rankings do not depend on the samples, so they are made once."""

    def __init__(self, x: Array, options: Mapping[str, Any]) -> None:
        self.x, self.options = np.ascontiguousarray(x), dict(options)
        self.pairs = np.column_stack(np.triu_indices(x.shape[1], 1))
        columns = [(x[:, a], x[:, b]) for a, b in self.pairs]
        self.queues = np.array([_ranking(np.abs(a - b), a + b, 0.0) for a, b in columns])
        if options["is_methylation"]:
            self.extremes = np.array([_ranking(own, a + b, np.inf) for a, b in columns for own in (a, b)])

    def __call__(self, y: Array) -> Array:
        """Samples × 2 × cell types: the answer, and the Huber fit that set its weights."""
        y = np.array([self._choose_markers(sample) for sample in y]).reshape(y.shape)
        used = ~np.isnan(y).all(axis=0)
        x, y = self.x[used], np.ascontiguousarray(y[:, used])
        fractions = np.full((len(y), x.shape[1]), np.nan)
        if not used.any():
            return np.stack([fractions, fractions], axis=1)
        y, coefficients = self._drop_outliers(Design(x), y)
        for row in np.flatnonzero(~np.isnan(coefficients[:, 0])):
            held = ~np.isnan(y[row])
            fractions[row] = self._weighted_svr(x[held], y[row, held], coefficients[row])
        return np.stack([fractions, coefficients], axis=1)

    def _choose_markers(self, y: Array) -> Array:
        """Preselect if asked, then prune. What is left out becomes NaN."""
        from ..kernels.collinearity import prune

        held = ~np.isnan(y)
        if self.options["is_methylation"]:
            ranked = self.extremes[:, : _EXTREMES + (~held).sum()]
            chosen = ranked[held[ranked] & (held[ranked].cumsum(axis=1) <= _EXTREMES)]
            held = np.bincount(chosen, minlength=len(y)) > 0
            y = np.where(held, y, np.nan)
        if not determined((self.x[held].T @ self.x[held])[None])[0]:
            return np.full_like(y, np.nan)
        return prune(self.x, y, self.pairs, self.queues, int(held.sum() / self.options["delcol_factor"]))

    def _drop_outliers(self, design: Design, y: Array) -> tuple[Array, Array]:
        """The samples with NaN for their outliers, and the Huber coefficients on what remains."""
        types = design.x.shape[1]
        at_first = (~np.isnan(y)).sum(axis=1)
        coefficients = _huber_fit(design, y)
        rows = np.flatnonzero(~np.isnan(coefficients[:, 0]))
        limit = np.empty(len(y))
        for turn in range(self.options["iter_num"]):
            z = self._standardised_residuals(design.x, y[rows], coefficients[rows])
            if turn == 0:
                place = np.minimum(self.options["confidence"] * at_first[rows], at_first[rows] - 1)
                limit[rows] = np.sort(z, axis=1)[np.arange(len(rows)), place.astype(int)]
            outliers = z > limit[rows, None] * (1 + ROUND_OFF)
            changed = outliers.any(axis=1)
            rows, trimmed = rows[changed], np.where(outliers, np.nan, y[rows])[changed]
            refitted, left = _huber_fit(design, trimmed, coefficients[rows]), (~np.isnan(trimmed)).sum(axis=1)
            sound = ~np.isnan(refitted[:, 0]) & (left > types)  # a round that leaves no fit is undone
            y[rows[sound]], coefficients[rows[sound]] = trimmed[sound], refitted[sound]
            rows = rows[sound & (left >= at_first[rows] // 2)]
            if not len(rows):
                break
        return y, coefficients

    def _standardised_residuals(self, x: Array, y: Array, coefficients: Array) -> Array:
        if not self.options["unknown"]:
            coefficients = coefficients / coefficients.sum(axis=1, keepdims=True)
        size = np.abs(y - coefficients @ x.T)
        size[size < ROUND_OFF * np.fmax.reduce(y, axis=1, keepdims=True)] = 0
        freedom = np.maximum((~np.isnan(y)).sum(axis=1) - x.shape[1], 1)
        deviation = np.sqrt(np.nansum(size * size, axis=1) / freedom)
        return size / np.where(deviation > 0, deviation, 1.0)[:, None]

    def _weighted_svr(self, x: Array, y: Array, coefficients: Array) -> Array:
        level = np.abs(x @ coefficients)
        cost = 1 / np.maximum(level / level.max(), 1 / self.options["w_thresh"])
        candidates = svr_candidates(x, y, cost / cost.mean())
        candidates = candidates if self.options["unknown"] else shares(candidates)
        return candidates[closest(candidates, x, y)]


def _ranking(part: Array, total: Array, undefined: float) -> NDArray[np.int32]:
    ratio = np.divide(part, total, out=np.full(len(part), undefined), where=total != 0)
    return ratio.argsort(kind="stable").astype(np.int32)


def _huber_fit(design: Design, y: Array, start: Array | None = None) -> Array:
    """Without intercept; NaN where the coefficients have no positive total."""
    coefficients, _ = huber(design, y, tolerance=1e-6, quartile=0.67448975, start=start)
    return np.where(coefficients.sum(axis=1, keepdims=True) > 0, coefficients, np.nan)


METHOD = Method(
    name="aric",
    title="ARIC",
    summary="Drops each sample's collinear and outlying markers, then weighs the rest to favour rare types.",
    when_to_use="For large panels with similar cell types.",
    citation="Zhang et al. 2022",
    solve=solve,
    usual_panel=PanelRecipe("pairwise", {"per_pair": 1000}),  # it chooses its own markers, from a wider list
    options=(
        Option("unknown", False, "Leave the shares unscaled, and report what they leave over as Other."),
        Option("is_methylation", False, "First keep each pair of types' 200 most extreme markers."),
        Option("scale", 0.1, "Factor on all values; a smaller one regularises more.", bounds=(1e-4, 1e4)),
        Option("delcol_factor", 10, "At most one marker in this many goes as collinear.", bounds=(2, 1e6)),
        Option("iter_num", 10, "The most rounds of dropping outliers.", bounds=(0, 100)),
        Option("confidence", 0.75, "The share of markers kept in the first such round.", bounds=(0.1, 1)),
        Option("w_thresh", 10.0, "The largest weight of a marker, against the smallest.", bounds=(1, 1e6)),
    ),
)
