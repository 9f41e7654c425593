"""``cellparts study``: the eight ovarian protocols and the panel strategies, on one reference or several."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from ..core.benchmark.study import run_study
from ..core.builders.references import REFERENCES, load_reference
from ..core.model import InputError, portion
from ..core.model.progress import steps
from ..core.parallel import cluster
from . import flags
from .common import note, progress_bar
from .output import emit, write_tables


def run(
    reference: flags.ReferenceFiles = None,
    labels: flags.Labels = None,
    label_column: flags.LabelColumn = None,
    mixtures: Annotated[int, typer.Option(help="Mixtures of held-out donors, over all repeats.")] = 300,
    repeats: flags.Repeats = 3,
    seed: flags.Seed = 0,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write every table here, as CSV.")
    ] = None,
    scheduler: flags.Scheduler = None,
    out: flags.Out = None,
) -> None:
    """Run the ovarian study of Biskup et al. 2024, and write its main figures beside the paper's.

    The panel strategies are compared on any reference; the eight protocols need a 'set' column that names
    A, B, C and D. Each named reference is studied on its own, and all files together as one more.
    An .xlsx output holds every table.
    """
    given = reference or ["ovary-sim"]
    files = [word for word in given if word.casefold() not in REFERENCES]
    if labels and not files:
        raise InputError("--labels describes the files of a reference. Name them with --reference.")
    studies = {}
    with cluster(scheduler), progress_bar() as progress:
        references = [load_reference(word) for word in dict.fromkeys(given) if word not in files]
        if files:
            references.append(
                load_reference(files, labels, label_column=label_column, progress=portion(progress, 0, 0.1))
            )
        for profiles, step in steps(references, portion(progress, 0.1, 1)):
            data = f"simulated mixtures of {profiles.name}" + " (simulated profiles)" * profiles.simulated
            studies[data] = run_study(profiles, mixtures=mixtures, repeats=repeats, seed=seed, progress=step)
    tables = {
        name: pd.concat(
            {data: one.tables[name] for data, one in studies.items() if name in one.tables}, names=["data"]
        ).round(4)
        for name in dict.fromkeys(name for study in studies.values() for name in study.tables)
    }
    if save:
        write_tables(save, {f"study_{name}": table for name, table in tables.items()})
    note(*(line for study in studies.values() for line in study.notes))
    emit(tables["summary"], out, tables)
