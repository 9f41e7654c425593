"""One browser session's cohort, panels and result. Nothing here is shared between sessions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

import cellparts
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.upload import Source, Upload
from cellparts.core.methods import default_method, get_method
from cellparts.core.model import InputError, Panel, Progress, Result, Samples
from cellparts.core.model.panel import features_of
from cellparts.core.panels.library import list_panels, ready_panels
from cellparts.core.report.analysis import Analysis

from .widgets import compute_once


@dataclass(frozen=True)
class Cohort:
    """The files in use, kept whole so that another panel can read them again."""

    files: tuple[Source, ...]
    sheet: Source | None = None
    reading: tuple[tuple[str, Any], ...] = ()
    """Further arguments of ``read_samples``, as pairs."""
    example_panel: str | None = None
    saved: Analysis | None = None
    """A reopened analysis, which stands in for the files."""


@dataclass(frozen=True)
class Choice:
    """What to run. No method means the panel's default."""

    panel: str
    method: str | None = None
    options: tuple[tuple[str, Any], ...] = ()


_PICKS = tuple(f"{kind} {key}" for kind in ("select", "selected") for key in ("sample", "view", "sort"))
_DEMO_FOLDER = SAMPLE_DATA / "ovarian_simulated"
DEMO = Cohort((_DEMO_FOLDER / "betas.csv.gz",), _DEMO_FOLDER / "samples.csv", example_panel="ovary-sim")


def cohort() -> Cohort:
    """The cohort in use: the simulated demo until the user picks another."""
    return st.session_state.get("cohort", DEMO)


def use_cohort(new: Cohort) -> None:
    """Switch cohort. New measurements drop every choice that was made for the old ones."""
    old, st.session_state["cohort"] = cohort(), new
    if new.files != old.files:
        forget("remembered samples True", "remembered results", "choice", "display", *_PICKS)
        if saved := new.saved:
            panel = add_panel(saved.result.panel)
            defaults = get_method(saved.result.method).settings({})
            changed = tuple(item for item in saved.result.options.items() if item not in defaults.items())
            choose(Choice(panel.name, saved.result.method, changed))
            st.session_state["choice as saved"] = (panel, saved.result.method, changed)
            display().update(saved.display)
    elif new.sheet != old.sheet:
        display().clear()


def forget(*beginnings: str) -> None:
    """Drop whatever the session holds under keys that begin so."""
    for key in [key for key in st.session_state if str(key).startswith(beginnings)]:
        del st.session_state[key]


def display() -> dict[str, Any]:
    """How the result is shown (``group``, ``view``, ``filters``, ``comparison``), as an analysis saves it."""
    return st.session_state.setdefault("display", {})


def panels() -> dict[str, Panel]:
    """Every panel that this session can run now, by name, its own included."""
    known = list_panels()
    named = compute_once("panels", tuple(known.index[known["ready"]]), lambda _: ready_panels(), keep=1)
    return named | own_panels()


def own_panels() -> dict[str, Panel]:
    """The panels and models that were imported, built or trained in this session."""
    return st.session_state.setdefault("own panels", {})


def add_panel(panel: Panel, *, use: bool = True) -> Panel:
    """Keep a panel for this session and, with ``use``, make it the current one."""
    if panel.name in list_panels().index:
        panel = replace(panel, name=f"{panel.name}-mine")
    own_panels()[panel.name] = panel
    if use:
        prefer(panel.name)
        choose(Choice(panel.name))
    return panel


def samples(*, whole: bool = False) -> Samples:
    """The cohort as read: every feature with ``whole``, otherwise those that some panel uses."""
    current = cohort()
    if saved := current.saved and current.saved.result.samples:
        if whole and saved.modality != "rna" and (saved.features_in_file or 0) > len(saved.values):
            raise InputError(
                "A saved analysis holds only the panels' markers. For this, upload the matrix again."
            )
        return saved
    read = measurements(current, whole=whole)
    return compute_once(
        f"samples {whole} with sheet",
        (read, current.sheet),
        lambda _: cellparts.read_samples(read, sheet=current.sheet),
        "Matching the sample sheet",
        keep=1,
    )


def measurements(source: Cohort, *, whole: bool = False) -> Samples:
    """A cohort's files as read, apart from its sheet, so that a new sheet costs no second reading."""
    known = () if whole else tuple(panels().values())

    def read(progress: Progress) -> Samples:
        keep = None if whole else features_of(known)
        return cellparts.read_samples(
            list(source.files), keep=keep, progress=progress, **dict(source.reading)
        )

    return compute_once(
        f"samples {whole}", (source.files, source.reading, known), read, "Reading the samples", keep=1
    )


def suggestions() -> pd.DataFrame:
    """``suggest_panels`` for the cohort and this session's panels."""
    read, own = samples(), tuple(own_panels().values())
    key = (read, *panels().values())
    return compute_once(
        "suggestions", key, lambda _: cellparts.suggest_panels(read, own), "Trying panels", keep=1
    )


def usable_panels() -> list[str]:
    """The ready panels for this kind of data, the most suitable first."""
    return list(suggestions().query("ready").index)


def choice() -> Choice:
    """The panel and method in use: the user's, or else the panel that suits the cohort best."""
    if "choice" in st.session_state:
        return st.session_state["choice"]
    ranked = suggestions().query("ready")
    if ranked.empty:
        raise InputError("No panel is for this kind of data. Import or train one first.")
    wanted = (st.session_state.get("preferred panel"), cohort().example_panel)
    return Choice(next((str(name) for name in wanted if ranked["fits"].get(name)), ranked.index[0]))


def prefer(name: str) -> None:
    """Use this panel from now on wherever it fits, for later cohorts too."""
    st.session_state["preferred panel"] = name
    st.session_state.pop("choice", None)


def choose(new: Choice) -> None:
    """Set the panel and method for every page."""
    st.session_state["choice"] = new


def result(chosen: Choice | None = None) -> Result:
    """The cohort's composition under the current choice, or under another."""
    chosen = chosen or choice()
    panel = panels()[chosen.panel]
    method = chosen.method or default_method(panel)
    if (saved := cohort().saved) and st.session_state["choice as saved"] == (panel, method, chosen.options):
        return saved.result
    read = samples()
    return compute_once(
        "results",
        (read, panel, method, chosen.options),
        lambda progress: cellparts.deconvolve(
            read, panel, method, options=dict(chosen.options), progress=progress
        ),
        "Estimating composition",
        keep=12,
    )


def file_word(source: Source) -> str:
    """How a command names a file: an upload by its name, sample data by its path."""
    if isinstance(source, Upload):
        return source.name
    path = Path(source)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def cohort_words() -> list[str]:
    """The cohort's files, sheet and reading options as command-line words."""
    current = cohort()
    words = [file_word(file) for file in current.files] if len(current.files) <= 8 else ["FOLDER_OF_SAMPLES"]
    words += ["--sheet", file_word(current.sheet)] if current.sheet else []
    return words + [
        str(word) for key, value in current.reading for word in (f"--{key.replace('_', '-')}", value)
    ]


def panel_word(name: str) -> str:
    """How a command names a panel: this session's own are files, once downloaded."""
    return f"{name}.panel" if name in own_panels() else name


def run_words() -> list[str]:
    """The arguments of ``deconvolve`` or ``report`` that repeat the current result."""
    chosen = choice()
    method = chosen.method or default_method(panels()[chosen.panel])
    options = [word for key, value in chosen.options for word in ("--option", f"{key}={value}")]
    return [*cohort_words(), "--panel", panel_word(chosen.panel), "--method", method, *options]
