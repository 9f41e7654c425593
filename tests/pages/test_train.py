from pathlib import Path

from streamlit.testing.v1 import AppTest

from cellparts.core.simulate.tumours import log_normal_cohort


def opened(name):
    app = AppTest.from_file(str(Path(__file__).parents[2] / "app.py"), default_timeout=120)
    return app.switch_page(f"pages/{name}.py").run()


def said(app):
    assert not app.exception and not app.error
    return " ".join(text.value for text in app.markdown)


def test_purity_runs_on_the_demo_and_on_uploads():
    app = opened("purity")
    assert "Simulated data" in said(app) and "across all 61" in said(app)
    app.selectbox("select purity source").select("own").run()
    cohort = log_normal_cohort(300, 7, 5)
    for picker, table in enumerate((cohort.mixed, cohort.normals)):
        app.file_uploader[picker].set_value([(f"{picker}.csv", table.to_csv().encode(), "text/csv")]).run()
    assert "across all 7" in said(app)
