from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellparts import differential, enrich
from cellparts.core.io.formats.gmt import read_gmt
from cellparts.core.io.probe_map import read_probe_map
from cellparts.core.io.upload import Upload
from cellparts.core.model import InputError
from cellparts.core.simulate.genes import planted_differences
from cellparts.core.simulate.ovarian import ovarian_cohort, ovarian_expression


@pytest.fixture(scope="module")
def exposed():
    return differential(*ovarian_cohort(), "exposure", main_types=True)


def test_each_types_planted_set_comes_first(exposed):
    found = enrich(exposed)
    best = found.table.groupby("cell_type")["gene_set"].first()
    for name in ("Tumour", "Epithelium", "Fibroblast"):
        assert best[name] == f"SIMULATED_EXPOSURE_RESPONSE_OF_{name.upper()}"
    assert found.sentence.startswith("Simulated data.")


def test_paired_expression_decides_the_direction(exposed):
    methylated = set(planted_differences().query("cell_type == 'Tumour' and change > 0")["gene"])
    expression = ovarian_expression()
    mirrored = replace(
        expression, values=expression.values.rdiv(expression.values.max(axis=1) ** 2, axis=0).clip(upper=1e7)
    )
    for given, direction in ((None, "down"), (expression, "down"), (mirrored, "up")):
        table = enrich(exposed, "Tumour", gene_sets={"set": methylated}, expression=given).table
        assert table[table["direction"] != "either"].set_index("direction")["hits"].idxmax() == direction


def test_many_probes_give_a_gene_no_advantage(exposed):
    rng, probes = np.random.default_rng(0), exposed.features
    hit = rng.random(len(probes)) < 0.03
    tests = pd.DataFrame({"t": 1.0, "q": np.where(hit, 0.01, 1)}, probes)
    large = [f"LARGE{n}" for n in range(200)]
    genes = pd.Series([*np.repeat(large, 30), *(f"SMALL{n}" for n in range(len(probes) - 6000))], probes)
    row = enrich(
        replace(exposed, results={"Tumour": tests}), gene_sets={"large": large[:100]}, probe_genes=genes
    ).table.iloc[0]
    assert stats.hypergeom.sf(row["hits"] - 1, genes.nunique(), genes[hit].nunique(), 100) < 1e-20
    assert row["p"] > 0.05


def test_only_tested_genes_count(exposed):
    genes = list(planted_differences()["gene"].unique())
    tables = [
        enrich(exposed, gene_sets={"set": own}).table for own in (genes, [*map(str.lower, genes), "UNTESTED"])
    ]
    pd.testing.assert_frame_equal(*tables)
    with pytest.raises(InputError, match="genes like TP53"):
        enrich(exposed, gene_sets={"set": ["TP53", "MYC", "KRAS"]})


@pytest.mark.parametrize(
    "text",
    [
        "A\tabout\tTP53\tMYC\nB\t\tKRAS\n",
        "\ufeffMy sets\r\n\r\nA\tabout\t TP53\tMYC\tMYC\r\nB\t\tKRAS\t\t\r\n",
        '"A","about, at length","TP53","MYC"\nB,,KRAS,\n',
        "A\t\tTP53,1.0\tMYC,0.5\nB\t\tKRAS,1.0\n",
    ],
)
def test_gmt_as_people_save_it(text):
    assert read_gmt(Upload("sets.gmt", text.encode())) == {"A": ["TP53", "MYC"], "B": ["KRAS"]}


def test_a_gene_list_is_not_a_gmt():
    with pytest.raises(InputError, match="holds no gene set"):
        read_gmt(Upload("genes.txt", b"TP53\nMYC\n"))


def test_a_manifest_is_a_probe_map():
    text = "CHR,IlmnID,UCSC_RefGene_Group,UCSC_RefGene_Name\n"
    text += "17,cg01,Body;TSS200,TP53;WRAP53\n8,cg02,,\n1,cg09,Body,X\n"
    genes = read_probe_map(Upload("manifest.csv", text.encode()), pd.Index(["cg01", "cg02"]))
    assert list(genes.items()) == [("cg01", "TP53"), ("cg01", "WRAP53")]
