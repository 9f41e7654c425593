import io

import pandas as pd
import pytest

from cellparts.core.simulate.tumours import log_normal_cohort
from tests.tumour.methylation.conftest import invented, tumour_panel  # noqa: F401


def test_the_demo_cohort_has_a_tumour_share(app):
    assert "Tumour" in app.visit("purity").text and "not patients" in app.text


def test_betas_give_shares_corrected_betas_and_a_panel_as_the_command_does(app, invented):  # noqa: F811
    app.visit("samples").drop({"betas.csv": invented[0]}).visit("purity")
    assert "Tumour was found in 10 of 16 samples" in app.text
    assert "3,000 CpGs in the 10 samples" in app.open("own betas").text
    app.open("learned").press("Keep it in this tab").pick("purity panel", "tumour-learned")
    assert "learned from another cohort" in " ".join(app.computed("purity").notes)
    assert "Tumour was found in 10 of 16 samples" in str(app.run_commands())


def test_demix_runs_on_the_demo_and_on_uploads(app):
    assert "Simulated data" in app.visit("purity").pick("purity way", "demix").text
    cohort = log_normal_cohort(300, 7, 5)
    app.pick("purity source", "own").drop({"mixed.csv": cohort.mixed}).drop(
        {"normals.csv": cohort.normals}, 1
    )
    assert "mRNA that differs from the normals" in app.text and "Simulated" not in app.text


def test_the_filter_holds_in_the_chart_and_the_command_and_changes_no_share(app, invented):  # noqa: F811
    betas = invented[0]
    sheet = pd.DataFrame({"site": ["north", "south"] * 8}, betas.columns.rename("sample"))
    app.visit("samples").drop({"betas.csv": betas, "sheet.csv": sheet}).visit("purity")
    whole = app.computed("purity").shares["tumour"]
    app.pick("filter columns", ["site"], within="filter menu")
    app.pick("keep site", ["north"], within="filter menu").open("own betas")
    assert "5 of 8 samples" in app.text and "in the 5 samples" in app.text
    assert "south" not in app.get("plotly_chart")[0].proto.spec
    written = pd.read_csv(io.StringIO(app.run_commands()[0][0]), index_col=0)["tumour"]
    assert written.to_dict() == pytest.approx(whole[::2].to_dict(), abs=1e-5)
    assert pd.read_csv("tumour-betas.csv", index_col=0).shape[1] == 5
