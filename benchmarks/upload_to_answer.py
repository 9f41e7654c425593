"""``python -m benchmarks.upload_to_answer``: wall seconds from a file to its shares, through each interface.

The cohorts are simulated from real ones, so it needs CELLPARTS_TEST_DATA, and it downloads its panels.
"""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd
from streamlit.proto.WidgetStates_pb2 import WidgetState

import cellparts
from cellparts.core.io.bundle import BUNDLE

from . import simulated_inputs as inputs
from .dashboard import Tab, fresh_server
from .harness import CELLPARTS, clock, markdown, run_process, scratch_folder

_counts = cache(inputs.tumour_counts)
# A name, its file's writer, a small and a large cohort, and a panel other than the recommended one.
JOBS: list[tuple[str, Callable[[int], Path], tuple[int, int], str | None]] = [
    ("Tumour share from betas", inputs.tumour_betas, (12, 1000), None),
    ("Tumour share from counts", _counts, (12, 1000), None),
    ("`prism`", _counts, (12, 1000), "lung-rna"),
    ("`estimate`", _counts, (12, 1000), "estimate"),
    ("A zip of Salmon's folders", inputs.salmon_results, (12, 200), None),
    ("A zip of 450K pairs", inputs.idat_pairs, (6, 48), None),
    ("A zip of coverage files", inputs.coverage_files, (2, 12), None),
]


def on_the_page(tab: Tab, file: Path, panel: str | None) -> float:
    """The time to drop the file and open Composition or, with a panel, the time to then choose that."""
    dropping = clock(partial(tab.drop, {file.name: file.read_bytes()}))
    opening = clock(partial(tab.request, "composition"))
    if panel is None:
        return dropping + opening
    menu = WidgetState(id=tab.widgets["method menu"], bool_value=True)
    tab.request("composition", menu)
    choice = WidgetState(id=tab.widgets["panel"], string_value=cellparts.list_panels()["title"][panel])
    return clock(partial(tab.request, "composition", menu, choice))


def measure(home: str) -> pd.DataFrame:
    for name in ["tumour-hepidish", "tumour-rna", *(panel for *_, panel in JOBS if panel)]:
        cellparts.fetch(name)
    rows = []
    for name, write, sizes, panel in JOBS:
        for samples in sizes:
            file = write(samples)
            library = clock(partial(cellparts.deconvolve, file, panel), 2)
            command, megabytes = run_process(
                [CELLPARTS, "deconvolve", file, *(["--panel", panel] if panel else [])]
            )
            with fresh_server(BUNDLE, home=home) as tab:
                page = on_the_page(tab, file, panel)
            times = [f"{seconds:.1f} s" for seconds in (library, command, page)]
            rows.append([name, f"{samples:,}", *times, f"{megabytes:,.0f} MB"])
    return pd.DataFrame(rows, columns=["Job", "Samples", "Library", "CLI", "Page", "The CLI's memory"])


if __name__ == "__main__":
    with scratch_folder() as folder:
        os.environ["CELLPARTS_HOME"] = folder
        print(markdown(measure(folder)))
