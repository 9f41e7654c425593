"""Scales, probe replicates and modality."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellparts import deconvolve, load_panel, read_samples
from cellparts.core.model import InputError
from cellparts.core.prepare.stack import average_repeats


def betas(seed=0, rows=60):
    values = np.random.default_rng(seed).beta(0.4, 0.4, (rows, 3)).clip(0.001, 0.999)
    return pd.DataFrame(values, [f"cg{row:08d}" for row in range(rows)], list("abc"))


def m_values(frame):
    return np.log2(frame / (1 - frame))


@given(st.integers(0, 10_000))
def test_each_scale_gives_the_same_betas_and_says_so(seed):
    frame = betas(seed)
    for given_values, word in (frame * 100, "percentages"), (m_values(frame), "M-values"):
        samples = read_samples(given_values)
        pd.testing.assert_frame_equal(samples.values, frame)
        assert word in samples.notes[0] and not samples.rejected
    pd.testing.assert_frame_equal(read_samples(1 - frame, scale="1-beta").values, frame)
    assert read_samples(frame).notes == ("Read the values as betas.",)


def test_scales_of_panel_and_samples_are_reconciled():
    centroids = load_panel("blood-450k").centroids.clip(0.001, 0.999)
    shares = np.arange(1, 7) / 21
    mixture = (centroids @ shares).to_frame("s")
    for samples, panel in (mixture, centroids * 100), (m_values(mixture), centroids):
        assert deconvolve(samples, panel, "nnls").fractions.loc[
            "s", centroids.columns
        ].tolist() == pytest.approx(shares)


def test_infinite_m_values_are_the_ends_of_the_scale():
    frame = m_values(betas())
    frame.iloc[0] = [np.inf, -np.inf, -999]
    assert read_samples(frame).values.iloc[0].fillna(-1).tolist() == [1, 0, -1]


def test_betas_that_stray_are_kept_and_codes_for_missing_are_not():
    frame = betas() * 1.1 - 0.05
    frame.iloc[0, 0] = -999
    samples = read_samples(frame)
    pd.testing.assert_frame_equal(samples.values, frame.replace(-999, np.nan))
    assert len(samples.notes) == 3


@pytest.mark.parametrize(("usual", "odd"), [(1, 100), (100, 1)])
def test_one_sample_on_another_scale_does_not_sink_the_rest(usual, odd):
    samples = read_samples(betas() * [usual, odd, usual])
    assert list(samples.rejected) == ["b"]
    pd.testing.assert_frame_equal(samples.values[["a", "c"]], betas()[["a", "c"]])


@pytest.mark.parametrize(
    ("frame", "scale", "message"),
    [
        (betas() * 20_000, None, "fits neither"),
        (betas() * 8 + 6, None, "fits neither"),
        (betas().apply(lambda row: (row - row.mean()) / row.std(), axis=1), None, "z-scores"),
        (betas() * 100, "beta", "does not fit the scale 'beta'"),
    ],
)
def test_values_on_no_known_scale_are_refused(frame, scale, message):
    with pytest.raises(InputError, match=message):
        read_samples(frame, scale=scale)


def test_epic_v2_replicates_are_averaged_as_betas_before_any_are_dropped():
    ids = ["cg06373096_TC21", "cg00000001_BC11", "cg06373096_TC110", "cg06373096_BO22"]
    frame = pd.DataFrame({"s": [0.2, 0.5, 0.9, np.nan]}, ids)
    samples = read_samples(m_values(frame), keep=["cg06373096"], scale="m")
    assert samples.values["s"].to_dict() == {"cg06373096": pytest.approx(0.55)}
    assert samples.platform == "EPICv2" and any("design codes" in note for note in samples.notes)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.floats(0, 1) | st.just(np.nan)), min_size=1))
def test_averaging_in_place_matches_a_group_mean(rows):
    frame = pd.DataFrame(rows).set_index(0)
    ids, values, _ = average_repeats(frame.index, frame.to_numpy(copy=True))
    pd.testing.assert_frame_equal(
        pd.DataFrame(values, ids, frame.columns), frame.groupby(level=0, sort=False).mean()
    )


@pytest.mark.parametrize(
    ("name", "factor", "modality", "simulated"),
    [
        ("sim{:06d}", 1, "methylation", True),
        ("SIMG{:05d}", 900, "rna", True),
        ("feature{}", 1, "methylation", False),
        ("feature{}", 900, "rna", False),
        ("chr1:10{:03d}", 100, "methylation", False),
        ("chr1:10{:03d}-20000", 900, "other", False),
    ],
)
def test_modality_follows_identifiers_and_values(name, factor, modality, simulated):
    samples = read_samples((betas() * factor).set_axis([name.format(row) for row in range(60)]))
    assert (samples.modality, samples.simulated) == (modality, simulated)


def test_the_modality_other_changes_nothing():
    frame = m_values(betas()).rename(lambda probe: f"{probe}_TC21")
    pd.testing.assert_frame_equal(read_samples(frame, modality="other").values, frame)
    pd.testing.assert_frame_equal(
        read_samples(frame, modality="other", keep=frame.index[:2]).values, frame[:2]
    )
