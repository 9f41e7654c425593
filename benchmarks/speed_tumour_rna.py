"""InstaPrism against a NumPy loop that works as the original does, and its memory."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.model import Array, Panel, Samples
from cellparts.core.panels.rna_tables import CellStates

from .harness import Row, on_one_core, timed

_LOOPED = 3


def sample_by_sample(states: Array, reads: Array, rounds: int) -> None:
    """Each round forms the genes × states table of one sample's reads."""
    for y in reads.T:
        shares = np.full(states.shape[1], 1 / states.shape[1])
        for _ in range(rounds):
            table = states * shares
            table = table / table.sum(axis=1, keepdims=True) * y[:, None]
            shares = table.sum(axis=0) / table.sum()


def mixtures(panel: Panel, samples: int, genes: int | None = None) -> Samples:
    states = CellStates.of(panel).states[:genes]
    shares = np.random.default_rng(0).dirichlet(np.ones(states.shape[1]), samples)
    values = pd.DataFrame(states.to_numpy() @ shares.T * 1e6, states.index).add_prefix("s")
    return Samples(values=values, modality="rna", rna_unit="tpm")


def measure() -> Iterator[Row]:
    lung = cellparts.load_panel(cellparts.fetch("lung-rna").name)
    cohort, states = mixtures(lung, 256), np.ascontiguousarray(CellStates.of(lung).states)
    loop = partial(sample_by_sample, states, cohort.values.to_numpy()[:, :_LOOPED], 2 * states.shape[1])
    yield timed(
        f"prism: {len(states):,} genes × {states.shape[1]} states, 256 simulated samples",
        partial(cellparts.deconvolve, cohort, lung),
        against=f"a NumPy loop over samples, scaled up from {_LOOPED}",
        theirs=on_one_core(loop) * 256 / _LOOPED,
    )
    for samples in (100, 10_000):
        few_genes = mixtures(lung, samples, 4000)
        tracemalloc.start()
        cellparts.deconvolve(few_genes, lung, options={"rounds": 2})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Row(
            job=f"prism, memory beyond the input: 4,000 genes × {samples:,} samples", memory_mb=peak / 1e6
        )
