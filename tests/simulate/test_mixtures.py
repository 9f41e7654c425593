import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellparts.core.model import InputError, Reference
from cellparts.core.simulate.compositions import compositions
from cellparts.core.simulate.donors import split_donors
from cellparts.core.simulate.methylome import CELL_TYPES
from cellparts.core.simulate.mixtures import mix
from cellparts.core.simulate.ovarian import ovarian_reference


def reference_of(labels, values=None, modality="methylation", **sheet):
    names = [f"p{number}" for number in range(len(labels))]
    values = np.full((4, len(labels)), 0.5) if values is None else np.array(values, float)
    return Reference(
        values=pd.DataFrame(values, [f"f{number}" for number in range(len(values))], names),
        modality=modality,
        sheet=pd.DataFrame({"cell_type": labels, **sheet}, names),
    )


def test_a_mixture_is_the_weighted_sum_of_one_profile_of_each_type():
    reference = reference_of(["a", "b"], [[0, 1], [0.4, 0.8]])
    mixed = mix(reference, pd.DataFrame({"b": [0.25], "a": [0.75]})).samples()
    assert np.allclose(mixed.values[0], [0.25, 0.5])


def test_only_the_named_profiles_are_drawn():
    reference = reference_of(["a"] * 3, [[0.1, 0.2, 0.3]])
    mixed = mix(reference, pd.DataFrame({"a": np.ones(40)}), among=["p2", "p0"]).samples()
    assert set(mixed.values.iloc[0]) == {0.1, 0.3}


def test_expression_is_mixed_as_shares_of_mrna_whatever_the_depth():
    reference = reference_of(["a", "b"], [[1000, 0], [0, 10]], "rna")
    values = mix(reference, pd.DataFrame({"a": [0.3], "b": [0.7]})).samples().values[0]
    assert np.allclose(values / values.sum(), [0.3, 0.7])


def test_a_gap_in_one_profile_takes_the_mean_of_its_type():
    reference = reference_of(["a"] * 3, [[np.nan, 0.2, 0.4]])
    assert set(mix(reference, pd.DataFrame({"a": np.ones(40)})).samples().values.iloc[0].round(9)) == {
        0.2,
        0.3,
        0.4,
    }


def test_any_part_of_the_mixtures_can_be_measured_alone():
    mixtures = mix(ovarian_reference(), compositions(CELL_TYPES, 30), noise=0.05, missing=0.3)
    whole = mixtures.samples().values
    some = ovarian_reference().values.index[::-37]
    parts = pd.concat([block.values for block in mixtures.blocks(some, size=7)], axis=1)
    assert len(whole) == 5600
    pd.testing.assert_frame_equal(parts, whole.loc[some[some.isin(whole.index)]])


def test_noise_has_the_stated_size_and_is_independent():
    reference = reference_of(["a"], np.full((300, 1), 0.5))
    noise = mix(reference, pd.DataFrame({"a": np.ones(300)}), noise=0.03).samples().values.to_numpy() - 0.5
    assert noise.std() == pytest.approx(0.03, rel=0.02)
    assert np.linalg.norm(noise, 2) < 1.1 * 0.03 * 2 * np.sqrt(300)


def test_the_averaged_design_draws_evenly_from_the_sets():
    reference = ovarian_reference()
    weights = mix(reference, pd.DataFrame(1.0, [0, 1], list(CELL_TYPES)), averaged=True).weights.toarray()
    used = reference.sheet[weights[0] > 0].groupby(["cell_type", "set"]).size()
    assert (weights[0] == weights[1]).all()
    assert used["Tumour"].to_dict() == {"C": 6, "D": 6}
    assert used["B cells"].to_dict() == {"A": 2, "B": 2}
    assert used["Eosinophils"].to_dict() == {"A": 4}


@given(st.integers(0, 1000))
def test_holding_out_keeps_donors_whole_and_every_type_of_every_set_on_both_sides(seed):
    sheet = ovarian_reference().sheet
    split = split_donors(ovarian_reference(), seed=seed)
    build, test = split.training.sheet, split.held_out.sheet
    assert not set(build["donor"]) & set(test["donor"])
    share = test.groupby(["cell_type", "set"]).size() / sheet.groupby(["cell_type", "set"]).size()
    assert share.between(0.25, 0.4).all() and len(build) + len(test) == len(sheet)


def test_a_type_with_two_profiles_gives_one_to_each_side():
    reference = reference_of(["a", "a", "b", "b", "b"])
    split = split_donors(reference)
    assert sorted(split.training.labels) == ["a", "b", "b"] and sorted(split.held_out.labels) == ["a", "b"]


def test_a_type_with_one_donor_cannot_be_held_out():
    with pytest.raises(InputError, match="No donor of a can be held out"):
        split_donors(reference_of(["a", "a", "b", "b", "b"], donor=list("xxyzw")))
    with pytest.raises(InputError, match="more than 1 profile"):
        split_donors(reference_of(["a", "b"]))
