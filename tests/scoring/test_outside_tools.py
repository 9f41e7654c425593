import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.io.upload import Upload

LM22_COLUMNS = {
    "B cells": ["B cells naive", "B cells memory"],
    "Plasma cells": ["Plasma cells"],
    "CD8 T cells": ["T cells CD8"],
    "CD4 T cells": [
        "T cells CD4 naive",
        "T cells CD4 memory resting",
        "T cells CD4 memory activated",
        "T cells follicular helper",
        "T cells regulatory (Tregs)",
    ],
    "Gamma delta T cells": ["T cells gamma delta"],
    "NK cells": ["NK cells resting", "NK cells activated"],
    "Monocytes": ["Monocytes"],
    "Macrophages": ["Macrophages M0", "Macrophages M1", "Macrophages M2"],
    "Dendritic cells": ["Dendritic cells resting", "Dendritic cells activated"],
    "Mast cells": ["Mast cells resting", "Mast cells activated"],
    "Eosinophils": ["Eosinophils"],
    "Neutrophils": ["Neutrophils"],
}


@pytest.fixture
def fractions():
    columns = [name for names in LM22_COLUMNS.values() for name in names]
    shares = np.random.default_rng(0).dirichlet(np.ones(22), 6)
    return pd.DataFrame(shares, pd.Index([f"S{n}" for n in range(6)], name="Mixture"), columns)


def truth_of(fractions):
    return pd.DataFrame({name: fractions[parts].sum(axis=1) for name, parts in LM22_COLUMNS.items()})


def as_cibersortx_writes(table, separator, **more):
    fit = {"P-value": 9999, "Correlation": 0.41, "RMSE": 0.92}
    name = f"CIBERSORTx_Job1_Results.{'csv' if separator == ',' else 'txt'}"
    return Upload(name, table.assign(**fit, **more).to_csv(sep=separator).encode())


@pytest.mark.parametrize("separator", ["\t", ","])
def test_cibersortx_fractions_meet_a_truth_of_broader_types(fractions, separator):
    found = cellparts.score_tables([as_cibersortx_writes(fractions, separator)], truth_of(fractions))
    scored = found["CIBERSORTx_Job1_Results"]
    assert scored.unit == "shares" and set(scored.by_type.index) == set(LM22_COLUMNS)
    assert scored.overall["rmse"] == pytest.approx(0, abs=1e-9)


def test_cibersortx_s_absolute_mode_gives_scores(fractions):
    totals = np.linspace(0.3, 1.0, len(fractions))
    absolute = fractions.mul(totals, axis=0)
    file = as_cibersortx_writes(absolute, "\t", **{"Absolute score (sig.score)": totals})
    (scored,) = cellparts.score_tables([file], truth_of(absolute)).values()
    assert scored.unit == "scores" and np.isnan(scored.overall["rmse"])
    assert scored.by_type.loc["NK cells", "pearson"] == pytest.approx(1)


def test_a_table_that_could_be_scores_gets_errors_only_once_it_is_called_shares(fractions):
    truth = truth_of(fractions)
    some = truth[["B cells", "NK cells"]]
    (unsure,), (told,) = (cellparts.score_tables([some], truth, scores=it).values() for it in (None, False))
    assert np.isnan(unsure.overall["rmse"]) and "may be scores" in unsure.notes[0]
    assert told.by_type.loc["NK cells", "rmse"] == pytest.approx(0, abs=1e-9)
