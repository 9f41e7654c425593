"""What follows from the workspace: its samples, panels, protocol and result. Each is computed once."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pandas as pd

import cellparts
from cellparts.core.explore.composition import select
from cellparts.core.explore.display import Display
from cellparts.core.explore.imported import imported_result
from cellparts.core.io.files import open_file
from cellparts.core.io.formats.excel import is_workbook
from cellparts.core.io.upload import Source
from cellparts.core.methods import default_method, get_method
from cellparts.core.model import (
    CellpartsError,
    InputError,
    LimitError,
    Modality,
    Panel,
    Progress,
    Protocol,
    Result,
    Samples,
)
from cellparts.core.panels.store import panel_bytes
from cellparts.core.pipeline.recommend import Recommendation, recommend
from cellparts.core.pipeline.run import features_to_read
from cellparts.core.sheet.columns import groupings

from .cache import compute_once, once
from .problems import asking
from .workspace import DEMO, Cohort, workspace


def cohort() -> Cohort:
    """The cohort in use: the simulated demo until the user brings another."""
    return workspace().study.cohort


def is_demo() -> bool:
    """Whether the cohort in use is the simulated demo."""
    return cohort().files == DEMO.files


def is_imported() -> bool:
    """Whether the composition is a table from another program, and not a fit."""
    return bool(cohort().sources("fractions"))


def display() -> Display:
    """The filter, grouping, covariates and endpoint."""
    return workspace().study.display


def tissue() -> str | None:
    """The tissue, if the user has named it."""
    return workspace().study.tissue


def correct_reading(argument: str, choice: str | None) -> None:
    """State one argument of ``read_samples`` for the cohort. None leaves it to the data again."""
    stated = {name: value for name, value in {**cohort().reading, argument: choice}.items() if value}
    workspace().study.cohort = replace(cohort(), reading=stated)


def listed_panels() -> pd.DataFrame:
    """``list_panels``, looked up afresh on each visit to a page."""
    return once(cellparts.list_panels, "", slot="panel list", keep=1)()


def ready_names() -> list[str]:
    """The named panels that need no download."""
    listed = listed_panels()
    return listed.index.to_numpy()[listed["ready"].to_numpy(bool)].tolist()


def panel_title(name: str) -> str:
    """A published panel's title. The user's own go by their names, which alone tell them apart."""
    listed = listed_panels()
    return name if listed["origin"].get(name, "yours") == "yours" else listed["title"][name]


def panel(name: str) -> Panel:
    """One of this tab's own panels, or a named one."""
    return workspace().panels.get(name) or once(cellparts.load_panel, "Loading the panel", keep=99)(name)


def panels(modality: Modality | None = None) -> dict[str, Panel]:
    """Every panel that can run now, or those for one kind of data, by name; this tab's own included."""
    ready = {}
    for name in ready_names():
        with suppress(CellpartsError):
            ready[name] = panel(name)
    return {name: it for name, it in (ready | workspace().panels).items() if modality in (None, it.modality)}


def add_panel(new: Panel) -> Panel:
    """Keep a panel in this tab. If another has its name, it gets a number: nothing is overwritten."""
    own, content = workspace().panels, panel_bytes(new)
    names = (new.name if number == 1 else f"{new.name}-{number}" for number in count(1))
    name = next(
        name
        for name in names
        if name not in listed_panels().index
        and (name not in own or panel_bytes(replace(own[name], name=new.name)) == content)
    )
    return own.setdefault(name, new if name == new.name else replace(new, name=name))


def use_panel(name: str) -> None:
    """Run this panel on the user's cohort, which can be undone; or on the next one, if they have none yet."""
    work = workspace()
    work.end_tour()
    if work.study.cohort.example or not (cohort().sources("samples") or cohort().saved):
        work.next_panel = name
    else:
        changed = replace(work.study.copy(), protocol=Protocol(name))
        work.begin(changed, panel_change(name))


def panel_change(name: str) -> str:
    """The sentence that stands beside Undo when this panel has replaced another."""
    return f"The panel is now “{panel_title(name)}”."


def measurements() -> Samples:
    """The cohort's files as read, apart from the sheet, so that a new sheet costs no second reading."""
    current = cohort()
    if current.saved and (held := current.saved.result.samples):
        if not (scale := current.new_answers.get("scale")):
            return held
        return once(cellparts.read_samples, "", slot="restated", keep=1)(held, scale=scale)
    if not (files := current.sources("samples")):
        raise InputError("This needs the samples' methylation or RNA. Add those files on the Samples page.")
    arguments: dict = dict(current.reading)
    if "min_reads" in arguments:
        arguments["min_reads"] = int(arguments["min_reads"])
    if manifests := current.sources("manifest"):
        arguments["manifest"] = tuple(manifests)
    if tables := current.sources("transcripts"):
        arguments["transcripts"] = tables[-1]

    def read(progress: Progress) -> Samples:
        try:
            return cellparts.read_samples(files, progress=progress, **arguments)
        except LimitError:  # too large to hold whole, but its markers alone give the composition
            markers = features_to_read(list(panels("methylation").values()))
            return cellparts.read_samples(files, progress=progress, **markers, **arguments)

    with asking(correct_reading):
        # Examples have a slot of their own, so that a look at one does not push the user's samples out.
        slot = "example" if current.example else "measurements"
        return compute_once(slot, (files, arguments), read, "Reading the samples", keep=2)


def sheets() -> list[Source]:
    """The cohort's sample sheets. A workbook may hold its own on another tab."""
    if (
        (given := cohort().sources("sheet"))
        or is_imported()
        or len(files := cohort().sources("samples")) != 1
    ):
        return given
    read = measurements()

    def own_sheet(_: Progress) -> list[Source]:
        with suppress(InputError):
            if (
                is_workbook(open_file(files[0]))
                and not cellparts.read_samples(read, sheet=files[0]).sheet.empty
            ):
                return files
        return []

    return compute_once("own sheet", files, own_sheet, "", keep=1)


def samples() -> Samples:
    """The cohort's samples, with their sheet."""
    read, sheet = measurements(), _one_or_several(sheets())
    with asking(correct_reading):
        return once(cellparts.read_samples, "Matching the sheet")(read, sheet=sheet)


def every_feature() -> Samples:
    """The samples, for work that needs every CpG or gene and not only the panels' markers."""
    read = samples()
    if read.modality != "rna" and len(read.values) < (read.features_in_file or 0) * 0.9:
        raise InputError(
            "The saved analysis holds only the panels' markers. For this, add its files again on Samples."
            if cohort().saved
            else "The matrix is too large to hold whole, so only its markers were kept. Use fewer samples."
        )
    return read


def recommendation() -> Recommendation:
    """What Cellparts would run on this cohort and tissue."""
    read = measurements()
    with asking(correct_reading):
        return once(recommend, "Choosing a panel", also=ready_names())(read, tissue())


def protocol() -> Protocol:
    """The panel, by name, with the method and options in use: the user's, or else the recommended ones."""
    chosen = workspace().study.protocol or recommendation().protocol
    return replace(chosen, method=chosen.method or default_method(panel(chosen.panel_name)))


def protocol_of(result: Result, panel_name: str | None = None) -> Protocol:
    """The protocol that gave a result, with those options that differ from the method's defaults."""
    usual = get_method(result.method).settings({})
    options = {name: value for name, value in result.options.items() if value != usual.get(name)}
    return Protocol(panel_name or result.panel.name, result.method, options)


def result(chosen: Protocol | None = None) -> Result:
    """The whole cohort's composition, under the protocol in use or under another."""
    if chosen is None and (tables := cohort().sources("fractions")):
        return _imported(tables)
    chosen = chosen or protocol()
    used = chosen.panel if isinstance(chosen.panel, Panel) else panel(chosen.panel_name)
    method, options = chosen.method or default_method(used), chosen.options
    as_saved = cohort().saved_protocol == replace(chosen, method=method) and not cohort().new_answers
    if (saved := cohort().saved) and as_saved and not sheets():
        return saved.result
    read, fit = samples(), once(cellparts.deconvolve, "Estimating composition", slot="results", keep=12)
    with asking(correct_reading):
        return fit(read, used, method, options=options)


def filtered(whole: Result) -> Result:
    """A result, cut to the samples that pass the filter."""
    if not (filters := display().filters):
        return whole

    def cut(_: Progress) -> Result:
        read = whole.samples
        # Cutting the measurements would copy them, and only the charts of quality control draw on them.
        if read and not read.has_quality:
            read = replace(read, values=read.values.iloc[:0])
        return select(replace(whole, samples=read), filters)

    return compute_once("filtered", (whole, filters), cut, "", keep=12)


def sheet() -> pd.DataFrame:
    """The sample sheet, with a row for each sample."""
    return result().sheet if is_imported() else samples().sheet


def likely_groupings() -> list[str]:
    """The sheet's columns that look like groups, the likeliest first."""
    table = sheet()
    owner = result() if is_imported() else samples()
    return compute_once("groupings", owner, lambda _: groupings(table), "")


def group() -> str | None:
    """The sheet column that groups the samples: the user's choice, or else the likeliest."""
    chosen = display().group
    return chosen if chosen in sheet() else None if chosen == "" else next(iter(likely_groupings()), None)


def _imported(tables: list[Source]) -> Result:
    if tables[1:]:
        raise InputError("There are several tables of cell fractions. Keep one, on the Samples page.")
    return once(imported_result, "Reading")(tables[0], _one_or_several(cohort().sources("sheet")))


def _one_or_several(sheets: list[Source]) -> Source | list[Source] | None:
    return sheets if len(sheets) > 1 else next(iter(sheets), None)
