"""Example cohorts. Opening one sets the user's own work aside, to be returned to."""

import streamlit as st

from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.catalogue import fetched_files
from cellparts.core.model import Protocol

from ...common.controls import popover
from ...common.problems import fetched
from ...common.workspace import DEMO, DEMO_FOLDER, DEMO_PROTOCOL, Cohort, CohortFile, Study, workspace

_PBMC = SAMPLE_DATA / "pbmc_bulk"


def offer_examples() -> None:
    """A menu of the examples."""
    if not (box := popover("Open an example", "examples", "science", type="tertiary")):
        return
    with box:
        for title, study in _embedded().items():
            st.button(title, type="tertiary", on_click=_open, args=(study,))
        title = "Real whole blood: 50 samples, methylation"
        if all(
            [fetched("example-bloods", why=title), fetched("epidish-blood", why="The panel for that blood")]
        ):
            st.button(title, type="tertiary", on_click=lambda: _open(_bloods()))


def _embedded() -> dict[str, Study]:
    rna = (CohortFile(DEMO_FOLDER / "expression.csv.gz", "samples"), DEMO.files[1])
    pbmc = (CohortFile(_PBMC / "expression.csv.gz", "samples"), CohortFile(_PBMC / "samples.csv", "sheet"))
    return {
        "Simulated ovarian cohort: 72 samples, methylation": Study(DEMO, protocol=DEMO_PROTOCOL),
        "The same simulated cohort as RNA": Study(
            Cohort(rna, example="The demo cohort as RNA"), protocol=Protocol("ovary-sim-rna")
        ),
        "Real blood cells (PBMC): 3 samples, RNA": Study(Cohort(pbmc, example="The PBMC example"), "blood"),
    }


def _bloods() -> Study:
    files = tuple(CohortFile(file, "samples") for file in fetched_files("example-bloods"))
    return Study(Cohort(files, example="The whole blood example"), "blood", Protocol("epidish-blood"))


def _open(study: Study) -> None:
    workspace().begin(study)
    st.session_state["examples"] = False
