"""Bulk samples mixed from pure profiles."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..model import Array, InputError, Reference, Samples
from ..model.tree import TREE, classify
from .donors import Seed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_VALUES_PER_BLOCK = 3_000_000
_NOISE_POOL = 1 << 16
_AVERAGED, _AVERAGED_FOR_TUMOUR = 4, 12


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixtures:
    """A recipe for mixtures, which takes no room until it is measured.

    A value depends only on its mixture and its feature, so any part can be measured alone.

    Attributes:
        truth: mixtures × cell types.
        weights: mixtures × the profiles at ``columns`` of the reference.
        measured: by feature of the reference, whether these mixtures have it.
        starts: where each mixture begins to read ``noise``.
    """

    truth: pd.DataFrame
    reference: Reference
    columns: np.ndarray
    weights: "csr_array"
    measured: np.ndarray
    noise: Array | None
    starts: np.ndarray

    def samples(self, features: pd.Index | None = None) -> Samples:
        """All the mixtures at once, on these features or on every one."""
        return next(self.blocks(features, size=len(self.truth)))

    def blocks(self, features: pd.Index | None = None, *, size: int | None = None) -> Iterator[Samples]:
        """The mixtures a few at a time, so that memory does not grow with their number."""
        reference, known = self.reference, self.reference.values.index
        wanted = np.arange(len(known)) if features is None else known.get_indexer(features)
        rows = wanted[(wanted >= 0) & self.measured[wanted]]
        profiles = _profiles(reference, rows, self.columns)
        size = size or max(64, _VALUES_PER_BLOCK // max(len(rows), 1) // 64 * 64)
        for start in range(0, len(self.truth), size):
            part = slice(start, start + size)
            values = self.weights[part] @ profiles
            if self.noise is not None:
                for mixture, offset in zip(values, self.starts[part], strict=True):
                    draws = self.noise[offset:].take(rows)
                    mixture += draws if reference.modality == "methylation" else mixture * np.expm1(draws)
                if reference.modality == "methylation":
                    values.clip(0, 1, out=values)
            yield Samples(
                values=pd.DataFrame(values.T, known[rows], self.truth.index[part], copy=False),
                modality=reference.modality,
                rna_unit=reference.rna_unit,
                name=f"mixtures of {reference.name}",
                simulated=reference.simulated,
                features_in_file=int(self.measured.sum()),
                example_features=tuple(known[:3]),
            )


def mix(
    reference: Reference,
    truth: pd.DataFrame,
    *,
    among: Collection[str] | None = None,
    noise: float = 0.0,
    missing: float = 0.0,
    averaged: bool = False,
    seed: Seed = 0,
) -> Mixtures:
    """Mix pure profiles in the shares of ``truth``, whose columns are cell types of the reference.

    Like a patient, each mixture has one individual's cells of each type, drawn at random.

    Args:
        among: the profiles to draw from; by default all.
        noise: standard deviation of added noise: on betas, or on the logarithm of anything else.
        missing: the share of features that all the mixtures lack, as if measured on another array.
        averaged: as in Biskup et al. 2024, all mixtures share one profile per type: the mean of four
            individuals, or twelve for tumour, taken evenly from the reference's sets.
    """
    from scipy.sparse import csr_array

    choosing, blurring, losing = np.random.default_rng(seed).spawn(3)
    number, features = len(truth), len(reference.values)
    columns = np.flatnonzero(reference.sheet.index.isin(reference.sheet.index if among is None else among))
    sheet = reference.sheet.iloc[columns]
    chosen, shares = [], []
    for name, share in truth.items():
        members = np.flatnonzero(sheet["cell_type"].to_numpy() == name)
        if not len(members):
            raise InputError(f"{reference.name} has no profile of {name} to mix.")
        if averaged:
            picks = np.tile(_evenly(sheet, members, choosing), (number, 1))
        else:
            picks = choosing.choice(members, (number, 1))
        chosen.append(picks)
        shares.append(np.broadcast_to(share.to_numpy()[:, None] / picks.shape[1], picks.shape))
    picks = np.hstack(chosen)
    weights = csr_array(
        (np.hstack(shares).ravel(), picks.ravel(), np.arange(number + 1) * picks.shape[1]),
        shape=(number, len(columns)),
    )
    weights.eliminate_zeros()
    return Mixtures(
        truth=truth,
        reference=reference,
        columns=columns,
        weights=weights,
        measured=losing.permutation(features) >= round(missing * features),
        noise=blurring.normal(0, noise, _NOISE_POOL + features) if noise else None,
        starts=blurring.integers(_NOISE_POOL, size=number),
    )


def _evenly(sheet: pd.DataFrame, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few of one type's profiles, taken from each set in turn."""
    shuffled = rng.permutation(members)
    sheet = sheet.iloc[shuffled]
    turn = sheet.groupby("set" if "set" in sheet else "cell_type", dropna=False).cumcount()
    number = _AVERAGED_FOR_TUMOUR if classify(sheet["cell_type"].iloc[0]) == TREE["tumour"] else _AVERAGED
    return shuffled[np.argsort(turn.to_numpy(), kind="stable")[:number]]


def _profiles(reference: Reference, rows: np.ndarray, columns: np.ndarray) -> Array:
    """Profiles × features. A gap takes its type's mean, and expression is scaled to equal totals."""
    profiles = reference.values.iloc[rows].iloc[:, columns].T.astype(float)
    if reference.modality == "rna":
        totals = reference.values.sum().iloc[columns]
        profiles = profiles.mul(totals.mean() / totals, axis=0)
    if np.isnan(values := profiles.to_numpy()).any():
        values = np.where(np.isnan(values), profiles.groupby(reference.labels).transform("mean"), values)
    return np.ascontiguousarray(values)
