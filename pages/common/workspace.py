"""Everything that one browser tab holds. Pages read and change this, and keep no state of their own."""

from collections import OrderedDict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from cellparts.core.explore.display import Display
from cellparts.core.io.bundle import SAMPLE_DATA
from cellparts.core.io.upload import Source, Upload
from cellparts.core.model import Panel, Protocol
from cellparts.core.report.analysis import Analysis

_MOST_UNDONE = 5
_DESCRIBING_SAMPLES = ("samples", "sheet", "fractions", "analysis")


@dataclass(frozen=True)
class CohortFile:
    """One file of the cohort.

    Attributes:
        kind: "samples", "sheet", "fractions", "analysis", "manifest", "transcripts" or "unused".
        description: what it was recognised as.
    """

    source: Source
    kind: str
    description: str = ""

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return self.source.name if isinstance(self.source, Upload) else Path(self.source).name


@dataclass(frozen=True)
class Cohort:
    """The user's files, or an example's.

    Attributes:
        reading: further arguments of ``read_samples``: the user's corrections and answers.
        example: the title of the example, where these are not the user's own files.
        saved: a reopened analysis, which stands in for the measurements.
        saved_protocol: the protocol under which its figures are the saved ones.
    """

    files: tuple[CohortFile, ...] = ()
    reading: dict[str, str] = field(default_factory=dict)
    example: str = ""
    saved: Analysis | None = None
    saved_protocol: Protocol | None = None

    @property
    def new_answers(self) -> dict[str, str]:
        """The part of ``reading`` that a reopened analysis does not already hold."""
        held = self.saved.reading if self.saved else {}
        return {name: value for name, value in self.reading.items() if held.get(name) != value}

    def sources(self, kind: str) -> list[Source]:
        """Its files of one kind."""
        return [file.source for file in self.files if file.kind == kind]


DEMO_FOLDER = SAMPLE_DATA / "ovarian_simulated"
DEMO = Cohort(
    (CohortFile(DEMO_FOLDER / "betas.csv.gz", "samples"), CohortFile(DEMO_FOLDER / "samples.csv", "sheet")),
    example="The demo cohort",
)
DEMO_PROTOCOL = Protocol("ovary-sim")


@dataclass
class Study:
    """A cohort, and every choice that was made for it.

    Attributes:
        tissue: as the user named it. None leaves it to the data.
        protocol: the panel by name, the method and its options. None is the recommended one.
        change: how it replaced the study before it, as a sentence, until the user has dismissed that.
    """

    cohort: Cohort
    tissue: str | None = None
    protocol: Protocol | None = None
    display: Display = field(default_factory=Display)
    change: str = ""

    def copy(self) -> "Study":
        """One whose choices can change without changing these."""
        return replace(self, display=deepcopy(self.display))


@dataclass
class Workspace:
    """One tab's work.

    Attributes:
        earlier: the user's own studies that were replaced, oldest first, for undoing that.
        next_panel: a panel that was chosen before there was a cohort to run it on.
        panels: those imported, built or trained here, by name. None is ever overwritten.
        made: each of those panels' name, by the inputs that it was made from.
        pins: pinned benchmark runs by title, each as named tables.
        uploads: the files in pickers other than the drop box.
        controls: the value of each menu or switch that concerns one page only.
        answers: replies to questions about files other than the cohort's.
        before_tour: the study and controls that wait while the tour runs.
        stopped: by slot, the work that the user has stopped.
        cache: recent results by slot, each under the content that it came from.
    """

    study: Study = field(default_factory=lambda: Study(DEMO, protocol=DEMO_PROTOCOL))
    earlier: list[Study] = field(default_factory=list)
    next_panel: str | None = None
    panels: dict[str, Panel] = field(default_factory=dict)
    made: dict[object, str] = field(default_factory=dict)
    pins: dict[str, dict[str, pd.DataFrame]] = field(default_factory=dict)
    uploads: dict[str, tuple[Upload, ...]] = field(default_factory=dict)
    controls: dict[str, Any] = field(default_factory=dict)
    answers: dict[object, dict[str, str]] = field(default_factory=dict)
    tour_step: int | None = None
    before_tour: tuple[Study, dict[str, Any]] | None = None
    stopped: dict[str, object] = field(default_factory=dict)
    cache: dict[str, OrderedDict[object, Any]] = field(default_factory=dict)

    def begin(self, study: Study, change: str = "") -> None:
        """Go on to another study. The user's own is set aside for ``undo``, with ``change`` saying why."""
        self.end_tour()
        if self.study.cohort.files and not self.study.cohort.example:
            self.earlier = [*self.earlier, self.study][-_MOST_UNDONE:]
        self.study = replace(study, change=change)

    @property
    def change(self) -> str:
        """What last replaced the user's files or panel, if that can be undone."""
        return self.study.change if self.earlier and not self.study.cohort.example else ""

    def undo(self) -> None:
        """Take back the last change. Settings made since then stay, if they concern the same samples."""
        undone, self.study = self.study, self.earlier.pop()
        now, then = (
            [file for file in study.cohort.files if file.kind in _DESCRIBING_SAMPLES]
            for study in (undone, self.study)
        )
        if now == then:
            self.study.display = undone.display

    def remove_panel(self, name: str) -> None:
        """Forget one of the user's panels. A study that used it goes back to the recommended protocol."""
        del self.panels[name]
        self.made = {inputs: made for inputs, made in self.made.items() if made != name}
        self.next_panel = None if self.next_panel == name else self.next_panel
        for study in self._studies_on(name):
            study.protocol = None

    def uses(self, name: str) -> bool:
        """Whether a panel has been chosen for any cohort."""
        return self.next_panel == name or bool(self._studies_on(name))

    def _studies_on(self, panel: str) -> list[Study]:
        studies = [self.study, *self.earlier, *([self.before_tour[0]] if self.before_tour else [])]
        return [study for study in studies if study.protocol and study.protocol.panel_name == panel]

    def end_tour(self) -> None:
        """Return to the work that the tour, if it is running, set aside."""
        if self.before_tour:
            self.study, self.controls = self.before_tour
        self.tour_step = self.before_tour = None

    def copy(self) -> "Workspace":
        """The same work, for a duplicated tab to change on its own. Files and results are never changed."""
        return replace(
            self,
            study=self.study.copy(),
            earlier=[study.copy() for study in self.earlier],
            panels=dict(self.panels),
            stopped=dict(self.stopped),
            made=dict(self.made),
            pins=dict(self.pins),
            before_tour=self.before_tour and (self.before_tour[0].copy(), deepcopy(self.before_tour[1])),
            uploads=dict(self.uploads),
            controls=deepcopy(self.controls),
            answers={key: dict(answers) for key, answers in self.answers.items()},
            cache={slot: kept.copy() for slot, kept in self.cache.items()},
        )


def workspace() -> Workspace:
    """This browser tab's workspace."""
    return st.session_state.get("workspace") or st.session_state.setdefault("workspace", Workspace())
