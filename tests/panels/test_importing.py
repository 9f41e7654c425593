import warnings

import numpy as np
import pandas as pd
import pytest
import rdata

import cellparts
from cellparts.core.io.upload import Upload
from cellparts.core.model import ChoiceError, InputError
from cellparts.core.panels.describe import remarks


@pytest.fixture
def betas():
    values = np.random.default_rng(0).beta(0.4, 0.4, (60, 4)).clip(0.01, 0.99)
    return pd.DataFrame(values, [f"cg{n:08}" for n in range(60)], ["Cancer", "CD14", "Fibroblast", "OSE-7"])


@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda betas: betas, None),
        (lambda betas: betas * 100, None),
        (lambda betas: np.log2(betas / (1 - betas)), None),
        (lambda betas: betas.T, None),
        (lambda betas: 1 - betas, "1-beta"),
    ],
    ids=["beta", "percent", "m-values", "transposed", "inverted"],
)
def test_every_spelling_gives_the_same_betas(betas, tmp_path, change, scale):
    change(betas).to_csv(tmp_path / "My Signature.txt", sep="\t", index_label="NAME")
    panel = cellparts.import_panel(tmp_path / "My Signature.txt", scale=scale)
    assert (panel.name, panel.modality) == ("my-signature", "methylation")
    pd.testing.assert_frame_equal(panel.centroids, betas)
    pd.testing.assert_frame_equal(cellparts.import_panel(change(betas), scale=scale).centroids, betas)


def test_an_unfamiliar_column_is_named_until_the_user_places_it(betas):
    assert "OSE-7" in remarks(cellparts.load_panel(betas))[-1]
    placed = cellparts.import_panel(betas, cell_types={"ose-7": "Epithelial cells"})
    assert [placed.place(name).key for name in betas] == ["tumour", "monocyte", "fibroblast", "epithelium"]
    with pytest.raises(InputError, match="'mush' is not a known cell type"):
        cellparts.import_panel(betas, cell_types={"OSE-7": "mush"})


def test_a_feature_with_a_gap_is_dropped_and_reported(betas):
    betas.iloc[3, 1] = np.nan
    panel = cellparts.load_panel(betas)
    assert list(panel.features) == list(betas.dropna().index)
    assert "Dropped 1 feature" in panel.provenance.notes[-1]


def test_one_column_is_no_signature(betas):
    with pytest.raises(InputError, match="two or more types"):
        cellparts.load_panel(betas[["Cancer"]])


def test_a_second_stage_splits_the_immune_column(betas):
    first = betas.rename(columns={"CD14": "IC"})
    panel = cellparts.import_panel(first, second="blood-450k")
    assert panel.cell_types == ["Cancer", "Fibroblast", "OSE-7", "Neu", "NK", "B", "CD4T", "CD8T", "Mono"]
    with pytest.raises(InputError, match="Say which column"):
        cellparts.import_panel(first.drop(columns="IC"), second="blood-450k")
    with pytest.raises(InputError, match="Both stages have Cancer"):
        cellparts.import_panel(first, second=betas)


def test_an_rna_signature_keeps_its_values():
    til10 = cellparts.load_panel("til10").centroids
    panel = cellparts.load_panel(til10)
    assert panel.modality == "rna"
    np.testing.assert_allclose(panel.centroids.loc[til10.index], til10)


def test_the_published_ovarian_file_is_known_by_its_name(betas, tmp_path):
    (betas * 100).to_csv(path := tmp_path / "Normal_and_OC_ref_ABCD_Signature.txt", sep="\t")
    panel = cellparts.load_panel(path)
    assert (panel.name, panel.tissue, panel.method) == ("ovary-abcd", "ovary", "cibersort")


def test_one_table_of_an_r_list_is_chosen_by_guide_or_by_part_of_its_name(betas, tmp_path):
    def as_published(table):
        return (100 * table).rename_axis("NAME").reset_index().astype({"NAME": object})

    tables = {"lung_v2_Signature.txt": as_published(1 - betas), "ovary_v2_Signature.txt": as_published(betas)}
    with warnings.catch_warnings(action="ignore"):
        rdata.write_rda(path := tmp_path / "V2_Signatures.RData", {"Signatures": tables})
    with pytest.raises(InputError, match="ovary_v2_Signature"):
        cellparts.import_panel(path)
    for choice in ({"name": "ovary-v2"}, {"table": "ovary"}):
        panel = cellparts.import_panel(path, **choice)
        assert (panel.name, panel.method) == ("ovary-v2", "cibersort")
        pd.testing.assert_frame_equal(panel.centroids, betas)
    pd.testing.assert_frame_equal(cellparts.import_panel(path, table="lung").centroids, 1 - betas)


def test_a_real_methylcibersort_signature_has_only_familiar_types(shared):
    panel = cellparts.load_panel(shared / "data/formats/methylcibersort_bladder_signature.txt")
    assert panel.centroids.loc["cg05356800", "Cancer"] == pytest.approx(0.9433000501)
    assert len({panel.place(name).key for name in panel.cell_types}) == 11


@pytest.mark.parametrize("name", ["weight", "Marker score", "adj.P.Val", "delta_beta", "NK_sd"])
def test_a_column_about_the_markers_is_no_cell_type(blood, name):
    panel = cellparts.import_panel(blood.centroids.assign(**{name: 0.001}))
    pd.testing.assert_frame_equal(panel.centroids, blood.centroids, check_names=False)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("w", lambda table: table.iloc[:, 0] ** 2),
        ("info", lambda table: table.max(axis=1)),
        ("gap", lambda table: table.max(axis=1) - table.min(axis=1)),
        ("prior", lambda table: np.random.default_rng(0).random(len(table)) / 100),
    ],
)
def test_a_column_that_may_be_weights_is_asked_about(blood, name, make):
    table = blood.centroids.assign(**{name: make(blood.centroids)})
    with pytest.raises(ChoiceError) as asked:
        cellparts.import_panel(table)
    assert (asked.value.flag, asked.value.choices) == ("--leave-out", [name, "none"])
    assert cellparts.import_panel(table, leave_out=name).cell_types == blood.cell_types
    assert name in cellparts.import_panel(table, leave_out="none").cell_types
    with pytest.raises(InputError, match="import the signature as a panel first"):
        cellparts.load_panel(table)


def test_real_profiles_under_unfamiliar_names_are_not_doubted(blood):
    for table in (blood.centroids, cellparts.load_panel("til10").centroids):
        names = [f"cluster {number}" for number in range(table.shape[1])]
        assert cellparts.import_panel(table.set_axis(names, axis=1)).cell_types == names


def test_an_atlas_of_regions_is_named_by_its_name_column(blood):
    starts = 1000 * pd.RangeIndex(len(blood.centroids))
    regions = {"chr": "chr1", "start": starts, "startCpG": starts // 9, "target": "B"}
    names = [f"chr1:{start + 1000}-{start + 1200}" for start in starts]
    table = pd.DataFrame({**regions, "name": names}).join(blood.centroids.reset_index(drop=True))
    panel = cellparts.import_panel(Upload("atlas.tsv", table.to_csv(sep="\t", index=False).encode()))
    assert (list(panel.features), panel.cell_types) == (names, blood.cell_types)


@pytest.mark.parametrize("table", [None, "refProfiles"])
def test_an_epic_reference_brings_its_spread_and_its_markers(tmp_path, table):
    profiles = cellparts.load_panel("til10").centroids.iloc[:, :4]
    listed = profiles.rename_axis("gene").reset_index().astype({"gene": object})
    members = {"refProfiles": listed, "refProfiles.var": listed[::-1].reset_index(drop=True)}
    rdata.write_rda(
        tmp_path / "ref.rda", {"Ref": {**members, "sigGenes": np.array(list(profiles.index[:99]))}}
    )
    panel = cellparts.import_panel(tmp_path / "ref.rda", table=table)
    assert len(panel.features) == 99
    np.testing.assert_allclose(panel.spread, panel.centroids)
