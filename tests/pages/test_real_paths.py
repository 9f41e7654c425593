"""From upload to finding, on whole arrays and on real tumours."""

import io

import numpy as np
import pandas as pd


def drop_folder(app, folder, matrix):
    return app.visit("samples").drop({name: (folder / name).read_bytes() for name in (matrix, "samples.csv")})


def tumour_by_group(app):
    result = app.visit("composition").computed()
    assert app.get("plotly_chart") and "furthest apart in tumour" in app.text
    return result.fractions["Tumour"].groupby(result.sheet["group"])


def test_kidney_tumours_need_no_choice(app, shared):
    tumour = tumour_by_group(drop_folder(app, shared / "data/methylation/tumours_kidney", "betas.csv.gz"))
    assert tumour.median()["tumour"] > 0.6 and tumour.max()["normal"] < 0.05
    assert (
        "of all DNA" in app.text
        and "Not told apart within Non-tumour: Epithelium, Fibroblast, Immune." in app.text
    )
    assert "One download gives a fuller answer" in app.text
    found = app.visit("differences").computed("differential")
    assert "Tumour only." in app.text and found.sentence in app.run_commands()[-1][1]
    app.visit("cell_types").pick("types source", "cohort").pick("pca type", "Tumour")
    written = pd.read_csv(io.StringIO(app.run_commands()[-1][0]))
    np.testing.assert_allclose(written["PC1"], app.computed("pca").table["PC1"], atol=1e-4)


def test_lung_rna_takes_one_download_to_the_genes_of_its_tumour_cells(app, shared, mirror):
    drop_folder(app, shared / "data/rna/tumours_lung", "expression.csv.gz").pick("tissue", "lung")
    assert "Licence" in app.text
    tumour = tumour_by_group(app.press("Download"))
    assert tumour.median()["tumour"] > 0.3 and tumour.median()["normal"] < 0.05
    found = app.visit("differences").computed("differential")
    assert "Tumour only." in app.text and (found.result("plain").loc[["TOP2A", "TPX2"], "estimate"] > 1).all()
    # The lung reference leaves these out, which is no sign that normal lung lacks them.
    assert (found.result("plain").loc[["RPLP0", "RPS7", "RPL5"], "estimate"].abs() < 2).all()
    # The pooled tumours hold melanoma, whose genes are no finding in these patients.
    assert (found.result("plain").loc[["MCAM", "CSPG4", "FRZB"], "estimate"] < 1).all()
    assert found.sentence in app.run_commands()[-1][1]
    app.visit("cell_types").pick("types source", "cohort").pick("pca type", "Tumour")
    assert "of each group lie nearest to another of that group" in app.text


def test_a_whole_array_goes_through_differences(app, cohort):
    random, markers = np.random.default_rng(0), cohort["betas.csv"]
    probes = pd.Index([f"cg9{number:07}" for number in range(485_000)])
    rest = pd.DataFrame(
        random.normal(0.4, 0.02, (len(probes), 12)).astype("float32"), probes, markers.columns
    )
    rest.iloc[-3:, 6:] += 0.4
    files = {"array.parquet": pd.concat([markers, rest]).to_parquet(), "sheet.csv": cohort["sheet.csv"]}
    found = (
        app.visit("samples").drop(files).pick("tissue", "blood").visit("differences").computed("differential")
    )
    assert len(found.features) > 485_000 and not app.error
    assert set(probes[-3:]) <= set(found.hits("unadjusted").index)


def test_rna_goes_through_differences_and_gene_sets(app):
    title = "The same simulated cohort as RNA"
    app.visit("samples").open("examples").press(title, within="examples").visit("differences")
    found = app.pick("group", "malignant").open("gene set tests").computed("differential")
    assert found.noun == "gene" and len(found.hits("unadjusted")) > len(found.hits("adjusted"))
    assert app.computed("enrich").sentence in app.text and not app.error
    assert found.sentence in app.run_commands()[-1][1]
