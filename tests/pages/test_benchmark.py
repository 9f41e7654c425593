import shlex

import pytest
from streamlit.testing.v1 import AppTest

from cellparts.cli import main
from cellparts.core.io.bundle import BUNDLE
from cellparts.core.io.upload import Upload
from cellparts.core.simulate.ovarian import ovarian_reference


@pytest.fixture
def page():
    app = AppTest.from_file(str(BUNDLE / "app.py"), default_timeout=120).run()
    app.session_state["scenario mixtures"] = 60
    return app.switch_page("pages/benchmark.py").run()


def opened(page, tab):
    page.session_state["benchmark tab"] = tab
    page.run()
    assert not page.exception and not page.error
    return page


def answer(page):
    return (
        next(text.value for text in page.markdown if "tracks the truth" in text.value)
        .replace("\\", "")
        .strip("*")
    )


def test_the_command_on_the_page_repeats_its_answer(page, capsys):
    page.slider(key="immune cap").set_value(10)
    page.selectbox(key="select missing type").set_value("Eosinophils").run()
    assert "at most 10% immune" in answer(page)
    with pytest.raises(SystemExit):
        main(shlex.split(page.code[0].value)[1:])
    assert answer(page) in capsys.readouterr().err


def test_the_page_says_when_cd8_cells_become_measurable(page):
    assert opened(page, "When is a type measurable?").info[0].value.startswith("CD8 T cells: measurable from")
    assert "too little to be sure" in opened(page, "Detection limits").info[0].value


def test_pinned_scenarios_stand_beside_the_current_one(page):
    next(button for button in page.button if button.label == "Pin").click().run()
    page.slider(key="immune cap").set_value(70)
    table = opened(page, "Pinned scenarios").dataframe[0].value
    assert ["25%" in table.index[0], "70%" in table.index[1]] == [True, True]
    assert table["Spearman"].is_monotonic_increasing
    assert list(opened(page, "Ranking").dataframe[0].value["Rank"]) == [1, 2]


def test_sorted_blood_alone_gets_an_answer_and_follows_the_user_to_other_pages(page):
    reference = ovarian_reference()
    labels = reference.labels[reference.labels.isin(["CD8 T cells", "B cells", "Monocytes"])]
    for kind, table in (("profiles", reference.values[labels.index][:2000]), ("labels", labels)):
        page.session_state[f"files reference {kind}"] = (Upload(f"{kind}.csv", table.to_csv().encode()),)
    page.selectbox(key="select reference").set_value("own")
    assert opened(page, "When is a type measurable?").info[0].value.startswith("CD8 T cells: detected in")
    assert page.code[0].value.endswith("--limits")
    assert "profiles.csv" in page.switch_page("pages/cell_types.py").run().code[0].value
