import pytest

import cellparts
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.donors import split_donors
from cellparts.core.simulate.mixtures import mix
from cellparts.core.simulate.ovarian import ovarian_reference

TYPES = ["Tumour", "Epithelium", "Fibroblast", "B cells", "Monocytes"]


@pytest.fixture(scope="session")
def people():
    """Simulated individuals of five types: those to build from, and those to mix."""
    reference = ovarian_reference()
    reference = reference.take(reference.labels.index[reference.labels.isin(TYPES)])
    split = split_donors(reference)
    return split.training, split.held_out


@pytest.fixture(scope="session")
def panel(people):
    return cellparts.build_panel(people[0], strategy="cove", assess=False)


@pytest.fixture(scope="session")
def mixtures(people):
    """mixtures(truth) or mixtures(): samples of the held-out individuals, and their truth."""

    def make(truth=None):
        truth = compositions(TYPES, 48) if truth is None else truth
        truth = truth.rename(index="mix{}".format)
        return mix(people[1], truth, noise=0.01).samples(), truth

    return make


@pytest.fixture(scope="session")
def plain(panel, mixtures):
    """Ordinary mixtures, their truth, and COVE's result."""
    samples, truth = mixtures()
    return samples, truth, cellparts.deconvolve(samples, panel)
