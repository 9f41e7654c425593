"""COVE beside one ν-SVR fit of libsvm, on simulated ovarian mixtures."""

from collections.abc import Iterator
from functools import partial

from sklearn.svm import NuSVR

import cellparts
from cellparts.core.methods._svr import z_scores
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.mixtures import mix
from cellparts.core.simulate.ovarian import ovarian_reference

from .harness import Row, on_one_core, timed

SAMPLES, MARKERS, SVR_SAMPLES = 500, 1200, 8


def measure() -> Iterator[Row]:
    reference = ovarian_reference()
    whole = cellparts.build_panel(reference, strategy="cove", assess=False)
    panel = whole.restrict(whole.tables["cove_rank"]["rank"].nsmallest(MARKERS).index)
    samples = mix(reference, compositions(panel.cell_types, SAMPLES), noise=0.02).samples(whole.features)
    x, y = z_scores(panel.centroids.to_numpy()), samples.values.loc[panel.features].to_numpy().T
    svr = on_one_core(
        lambda: [NuSVR(kernel="linear", nu=0.5).fit(x, z_scores(row)) for row in y[:SVR_SAMPLES]]
    )
    against = f"libsvm's ν-SVR, one ν of CIBERSORT's three (scaled up from {SVR_SAMPLES} samples)"
    job = f"`cove`, {SAMPLES} × {MARKERS:,} × {len(panel.cell_types)} with a tumour, with intervals"
    work = partial(cellparts.deconvolve, samples, panel, "cove")
    yield timed(job, work, 2, against=against, theirs=svr * SAMPLES / SVR_SAMPLES)
