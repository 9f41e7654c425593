"""An invented methylation array, and the cells of invented people on it.

A probe's state is a logit. Cell types inherit their states down a lineage and switch a few at each
branch; people, cultures and laboratories add their own shifts; purified cells stay a little impure; and
each cancer gains and loses methylation by chance. The constants are matched to real purified cells and to
the errors of deconvolving them, which ``benchmarks/simulator_match.py`` shows side by side.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Block = NDArray[np.float32]
"""Profiles × probes."""

TUMOUR, EPITHELIUM, FIBROBLAST = "Tumour", "Epithelium", "Fibroblast"
IMMUNE = ("B cells", "CD4 T cells", "CD8 T cells", "NK cells", "Monocytes", "Neutrophils", "Eosinophils")
CELL_TYPES = (TUMOUR, EPITHELIUM, FIBROBLAST, *IMMUNE)

PROBES = pd.Index([f"sim{number:06}" for number in range(1, 8001)])
LEUKOCYTE_PROBES = 1000
"""The last probes stand for the small part of a real array that tells leukocytes apart."""

# Branch: its parent, and the share of changeable ordinary probes and of leukocyte probes that switch.
_LINEAGE = {
    "solid": ("stem", 0.047, 0.03),
    EPITHELIUM: ("solid", 0.092, 0.05),
    FIBROBLAST: ("solid", 0.049, 0.05),
    "blood": ("stem", 0.071, 0.05),
    "lymphoid": ("blood", 0.006, 0.26),
    "B cells": ("lymphoid", 0.01, 0.31),
    "T or NK": ("lymphoid", 0.003, 0.11),
    "NK cells": ("T or NK", 0.006, 0.097),
    "T": ("T or NK", 0.006, 0.097),
    "CD4 T cells": ("T", 0.002, 0.0079),
    "CD8 T cells": ("T", 0.002, 0.0079),
    "myeloid": ("blood", 0.01, 0.77),
    "Monocytes": ("myeloid", 0.006, 0.08),
    "granulocyte": ("myeloid", 0.004, 0.05),
    "Neutrophils": ("granulocyte", 0.002, 0.02),
    "Eosinophils": ("granulocyte", 0.002, 0.02),
}
# Standard deviation between individuals, in logits. They differ as much again along a few shared axes.
_SCATTER = {TUMOUR: 0.39, EPITHELIUM: 0.72, FIBROBLAST: 0.37, **dict.fromkeys(IMMUNE, 0.17)}
_AXES = np.array([0.75, 0.5, 0.43], dtype=np.float32)
# The probes that switch at one branch move together, by this share of their switch: between individuals,
# and between laboratories. That looks like another cell type, so no number of markers averages it out.
_PROGRAMME_SCATTER = {TUMOUR: 0.22, EPITHELIUM: 0.18, FIBROBLAST: 0.15, **dict.fromkeys(IMMUNE, 0.03)}
_PROGRAMME_SHIFT = {**dict.fromkeys(CELL_TYPES, 0.15), **dict.fromkeys(IMMUNE, 0.07)}
# The mean share of other cells that sorting leaves among leukocytes, and that grow in a primary culture.
_IMPURITY = {TUMOUR: 0.0, EPITHELIUM: 0.08, FIBROBLAST: 0.05, **dict.fromkeys(IMMUNE, 0.05)}
# A cancer's changes are in at least this share of its cells. The others look like normal epithelium.
_LEAST_CLONAL = 0.6
_CULTURE_SHIFT = 0.5
_LABORATORY_SHIFT = 0.26
_ARRAY_NOISE = 0.16
_CONTRAST_SCATTER = 0.06  # each array stretches or flattens its betas a little


@dataclass(frozen=True)
class _Array:
    states: dict[str, Block]
    axes: dict[str, Block]
    programmes: Block
    looseness: Block
    cancer_risk: Block
    cancer_axes: Block


def people(number: int, rng: np.random.Generator) -> Block:
    """What sets each of several people apart at each probe, in every cell of theirs."""
    return rng.standard_normal((number, len(PROBES)), dtype=np.float32)


def cells(cell_type: str, donors: Block, laboratory: int, rng: np.random.Generator) -> Block:
    """The true methylation of one cell type in each of these ``people``.

    Cells also differ by laboratory, with where they were taken from and how they were handled or grown.
    """
    array = _array()
    scores = rng.standard_normal((len(donors), len(_AXES)), dtype=np.float32)
    shifts = _SCATTER[cell_type] * (donors + (_AXES * scores) @ array.axes[cell_type])
    habits = np.random.default_rng([6, laboratory, CELL_TYPES.index(cell_type)])
    if cell_type not in IMMUNE:
        shifts += _CULTURE_SHIFT * people(1, habits)
    activity = rng.spawn(1)[0].normal(0, _PROGRAMME_SCATTER[cell_type], (len(donors), len(_LINEAGE)))
    activity += habits.normal(0, _PROGRAMME_SHIFT[cell_type], len(_LINEAGE))
    coordinated = activity.astype(np.float32) @ array.programmes
    levels = _expit(array.states[cell_type] + array.looseness * shifts + coordinated)
    return _with_cancer_changes(levels, rng) if cell_type == TUMOUR else levels


def sorted_cells(cell_type: str, donors: Block, laboratory: int, rng: np.random.Generator) -> Block:
    """The same after purification, which leaves other leukocytes among sorted ones, and mixes cultures."""
    pure, own = cells(cell_type, donors, laboratory, rng), rng.spawn(1)[0]
    neighbours = typical()[list(IMMUNE) if cell_type in IMMUNE else [EPITHELIUM, FIBROBLAST]]
    others = neighbours.drop(columns=cell_type, errors="ignore").to_numpy().T
    impurity = own.exponential(_IMPURITY[cell_type], (len(donors), 1)).clip(max=3 * _IMPURITY[cell_type])
    contaminant = own.dirichlet(np.full(len(others), 0.15), len(donors)) @ others
    return (pure + impurity * (contaminant - pure)).astype(np.float32)


def measure(levels: Block, laboratory: int, rng: np.random.Generator) -> Block:
    """The betas that a laboratory reports. The same number is always the same laboratory."""
    habits = np.random.default_rng([2, laboratory])
    floor, ceiling = habits.uniform(0.015, 0.06), habits.uniform(0.88, 0.95)
    shift = _LABORATORY_SHIFT * habits.standard_normal(len(PROBES), dtype=np.float32)
    squeezed = floor + (ceiling - floor) * levels
    noise = _ARRAY_NOISE * rng.standard_normal(levels.shape, dtype=np.float32)
    contrast = rng.spawn(1)[0].lognormal(0, _CONTRAST_SCATTER, (len(levels), 1)).astype(np.float32)
    return _expit(contrast * np.log(squeezed / (1 - squeezed)) + shift + noise)


def typical() -> pd.DataFrame:
    """Probes × cell types: the methylation of an average person's cells, before any cancer changes."""
    return pd.DataFrame({name: _expit(_array().states[name]) for name in CELL_TYPES}, index=PROBES)


def quiet_probes() -> pd.Index:
    """The probes that are unmethylated in every cell type, and that cancers seldom change."""
    return PROBES[(typical().max(axis=1) < 0.05) & (_array().cancer_risk < -5)]


def _with_cancer_changes(levels: Block, rng: np.random.Generator) -> Block:
    """Give each profile a cancer's gains and losses: more or fewer of them, and of its own subtype."""
    array = _array()
    severity = 0.6 + 0.8 * rng.standard_normal((len(levels), 1), dtype=np.float32)
    subtype = 1.9 * _AXES * rng.standard_normal((len(levels), len(_AXES)), dtype=np.float32)
    # In double precision, so that round-off on another machine does not decide whether a probe changes.
    chance = _expit(array.cancer_risk + severity + subtype.astype(float) @ array.cancer_axes)
    draw = rng.random(levels.shape, dtype=np.float32)
    # Given that a draw is under its chance, their ratio is uniform, and says how far the probe moves.
    extent = np.where(draw < chance, 1 - 0.15 * (draw / chance) ** 2, 0)
    target = (array.states[TUMOUR] < 0.5).astype(np.float32)
    clonal = rng.spawn(1)[0].uniform(_LEAST_CLONAL, 1, (len(levels), 1))
    return (levels + clonal * extent * (target - levels)).astype(np.float32)


@cache
def _array() -> _Array:
    rng = np.random.default_rng(1)
    size = len(PROBES)
    leukocyte = np.arange(size) >= size - LEUKOCYTE_PROBES
    changeable = leukocyte | (rng.random(size) < 0.47)
    methylated = rng.random(size) < np.select([leukocyte, changeable], [0.85, 0.48], 0.03)
    depth = np.where(changeable & ~leukocyte, rng.normal(2.1, 1.3, size), rng.normal(4.0, 0.8, size))
    depth[leukocyte] -= 1.5
    states = {"stem": np.where(methylated, depth, -depth)}
    for branch, (parent, ordinary, among_leukocytes) in _LINEAGE.items():
        rate = np.where(leukocyte, among_leukocytes, ordinary * changeable)
        start = _expit(states[parent])
        extent = rng.beta(np.where(leukocyte, 3.0, 1.8), 1.0) * (rng.random(size) < rate)
        level = start + extent * ((start < 0.5) - start)
        drift = 2.1 * np.sqrt(rate) * rng.standard_normal(size)
        states[branch] = np.log(level / (1 - level)) + drift
    states[TUMOUR] = states[EPITHELIUM]
    risk = np.select([~changeable, states[TUMOUR] < 0.5], [-9.4, 0.45], -5.4) + 1.3 * rng.standard_normal(
        size
    )
    return _Array(
        states={name: states[name].astype(np.float32) for name in CELL_TYPES},
        axes={name: people(len(_AXES), rng) for name in CELL_TYPES},
        programmes=np.array(
            [states[name] - states[parent] for name, (parent, *_) in _LINEAGE.items()], np.float32
        ),
        looseness=rng.lognormal(-0.1, 0.45, size).astype(np.float32),
        cancer_risk=risk.astype(np.float32),
        cancer_axes=people(len(_AXES), rng),
    )


def _expit(logits: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-logits))
