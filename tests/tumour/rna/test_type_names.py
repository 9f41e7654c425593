import pytest

from cellparts.core.model.tree import classify


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("B-cells_EPIC", "b"),
        ("CD4T-cells_EPIC", "cd4"),
        ("Monocytes_450K", "monocyte"),
        ("NK_hg38", "nk"),
        ("Blood-B", "b"),
        ("Blood-Granul", "granulocyte"),
        ("Blood", "immune"),
        ("Erythrocyte_progenitors", "erythroid"),
        ("Vascular_endothelial_cells", "endothelium"),
        ("Bcells", "b"),
        ("CD4_Tcells", "cd4"),
        ("otherCells", "other"),
        ("EpiT", "tumour"),
        ("Epi", "epithelium"),
        ("Smooth muscle", "mural"),
    ],
)
def test_names_from_atlases_have_a_place_whatever_their_tag(name, key):
    assert classify(name).key == key
