import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellparts
from cellparts.core.panels.rna import hallmark_sets
from cellparts.core.prepare.genes import gene_symbols, share_of_genes, standardise_genes

KNOWN = ["ACTB", "CD4", "CD19", "GAPDH"]


def table(rows):
    """The rows under test, among enough known genes to be a human table."""
    names, values = zip(*rows, *((name, 100.0) for name in KNOWN), strict=True)
    return pd.DataFrame({"one": values}, pd.Index(names, dtype=object))


@pytest.mark.parametrize(
    ("written", "symbol"),
    [
        ("HLA.DRA", "HLA-DRA"),
        ("NKX3.1", "NKX3-1"),
        (" cd8a ", "CD8A"),
        ("C10orf54", "VSIR"),
        ("ENSG00000153563", "CD8A"),
        ("ENSG00000153563.16", "CD8A"),
        ("ENSG00000153563.16|CD8A", "CD8A"),
        ("CD8A|925", "CD8A"),
        ("CD8A (925)", "CD8A"),
        ("SEPT6", "SEPTIN6"),
        ("6-Sep", "SEPTIN6"),
        ("Sep-06", "SEPTIN6"),
        ("X6.Sep", "SEPTIN6"),
        (pd.Timestamp("2021-09-06"), "SEPTIN6"),
        ("44445", "SEPTIN6"),
        ("3-Mar", "MARCHF3"),
        ("15-Sep", "SELENOF"),
        ("ZZ99-34P13.3", "ZZ99-34P13.3"),
    ],
)
def test_each_spelling_gets_the_current_symbol(genes, written, symbol):
    assert list(gene_symbols([written, *KNOWN], genes)) == [symbol, *KNOWN]


def test_old_and_new_symbol_of_one_gene_are_summed_and_reported(genes):
    values, notes = standardise_genes(table([("C10orf54", 2.0), ("VSIR", 3.0)]), genes)
    assert values.loc["VSIR", "one"] == 5
    assert "Summed the rows of 1 repeated gene: VSIR." in notes


def test_a_versioned_id_and_its_par_y_copy_match_once(genes):
    rows = [("ENSG00000002586.20", 7.0), ("ENSG00000002586.20_PAR_Y", 5.0)]
    values, notes = standardise_genes(table(rows), genes)
    assert values["one"].to_dict() == {"CD99": 7, **dict.fromkeys(KNOWN, 100)}
    assert any("_PAR_Y" in note for note in notes)


def test_ambiguous_dates_are_left_out_and_reported(genes):
    values, notes = standardise_genes(table([("1-Mar", 1.0), ("1-Mar", 2.0)]), genes)
    assert list(values.index) == KNOWN
    assert any("1-Mar (MARCHF1 or MTARC1)" in note for note in notes)


@pytest.mark.parametrize(
    "names",
    [
        ["Cd8a", "Actb", "Sept6", "T", "Hist1h2ae"],
        [f"g{n}" for n in range(1, 200)],
        list(map(str, range(1, 200))),
    ],
)
def test_mouse_unnamed_and_numbered_rows_keep_their_names(genes, names):
    assert list(gene_symbols(names, genes)) == names


def test_entrez_ids_and_mouse_versions(genes):
    assert list(gene_symbols([925, 60, 2597], genes)) == ["CD8A", "ACTB", "GAPDH"]
    assert list(gene_symbols(["ENSMUSG00000053977.14"], genes)) == ["ENSMUSG00000053977"]


def test_probes_are_not_genes(genes):
    assert share_of_genes(["cg00000029", "cg00000108"], genes) == 0
    assert share_of_genes(["Cd8a", "ENSMUSG00000053977.1", "HLA.DRA"], genes) == 1


def test_a_current_symbol_never_changes_again(genes):
    symbols = pd.Index(genes.symbols.unique())
    assert gene_symbols(symbols, genes).equals(symbols)


@given(
    st.lists(st.sampled_from(["VSIR", "C10orf54", "SEPT6", "6-Sep", "cd8a", "CD8A", "nothing"]), min_size=1)
)
def test_merging_keeps_the_total(genes, names):
    before = table([(name, number + 1.0) for number, name in enumerate(names)])
    after, _ = standardise_genes(before, genes)
    assert after.index.is_unique
    assert np.isclose(after["one"].sum(), before["one"].sum())


def test_embedded_panels_and_sets_use_current_symbols(genes):
    sets = hallmark_sets()
    assert len(sets) == 50
    for names in (
        *(cellparts.load_panel(name).features for name in ("til10", "mcp-counter")),
        *list(sets.values())[:5],
    ):
        assert list(gene_symbols(names, genes)) == list(names)
