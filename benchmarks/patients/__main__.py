"""``python -m benchmarks.patients [PART]...`` prints the tables of docs/patients.md."""

import sys
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.model import CellpartsError, Panel, Protocol
from cellparts.core.tumour.methylation.share import share_of_cells

from .calibration import calibrated, fitted_on, without
from .cohorts import BLOOD, MAIN, RNA_TISSUES, Patients, load, with_purity
from .conditions import WAYS, diluted
from .correction import correction_rows
from .scores import Rows, against, answers, in_normals, print_rows

SHIPPED = Protocol("tumour")


def methylation() -> None:
    """Every cohort under the left-out constants, and the cohorts that are free of tumour."""
    tables = {name: answers(calibrated(without(name)), load(name)) for name in with_purity("methylation")}
    as_cells = {name: table.copy() for name, table in tables.items()}
    for table in as_cells.values():
        table[["tumour", "lower", "upper"]] = share_of_cells(table).to_numpy()
    for (unit, found), truth in product({"DNA": tables, "cells": as_cells}.items(), ("dna_share", "purity")):
        rows: Rows = {(name,): against(table, truth) for name, table in found.items()}
        main = pd.DataFrame([rows[name,] for name in MAIN])
        rows["mean of the four",] = (
            main[["r", "RMSE", "bias", "covered", "ok", "ok but far off"]].mean().to_dict()
        )
        print(f"The share of {unit} against {truth}:\n")
        print_rows(rows, "Cohort")
    rows = {(f"{name}, among tumours",): in_normals(table) for name, table in tables.items()}
    free = [(name, load(name).normals()) for name in tables if (load(name).truth["purity"] == 0).any()]
    free += [(name, load(name)) for name in (*BLOOD, "cells_blood", "cells_tissues")]
    rows |= {(it.name,): in_normals(answers(calibrated(without(name)), it)) for name, it in free}
    print_rows(rows, "Samples")
    print("\n".join(f"Without {name}: {without(name)}" for name in MAIN), f"\nOn all: {fitted_on(MAIN)}\n")


def protocols() -> None:
    """Every protocol with a tumour column, as shipped, against purity."""
    for name in ("carcinoma", "tumour-rna", "breast-rna", "lung-rna", "tumour-rna-lung"):
        cellparts.fetch(name)
    runs = []
    for cohort in map(load, with_purity("methylation")):
        built = _carcinoma_panel(cohort)
        runs += [(cohort, SHIPPED), *((cohort, Protocol(built, method)) for method in ("cove", "rpc", "cp"))]
    for name, tissue in RNA_TISSUES.items():
        cohort = load(name, "rna")
        prism = Protocol("lung-rna" if tissue == "lung" else "breast-rna", "prism")
        runs += [(cohort, cellparts.recommend(cohort.samples, tissue).protocol), (cohort, prism)]
    rows: Rows = {}
    for cohort, protocol in runs:
        try:
            table = answers(protocol, cohort)
        except CellpartsError as error:
            print(f"{protocol.label} refused {cohort.name}: {str(error)[:80]}")
            continue
        normals = {"in normals": in_normals(table).get("median", np.nan)}
        rows[cohort.name, protocol.label] = against(table, "purity") | normals
    print_rows(rows, "Cohort", "Protocol")


def _carcinoma_panel(cohort: Patients) -> Panel:
    """A panel from the catalogue's carcinoma profiles: on the cohort's own CpGs, if they share enough."""
    reference = cellparts.load_reference("carcinoma")
    shared = reference.values.index.intersection(cohort.samples.values.index)
    build = partial(cellparts.build_panel, strategy="cove", name="carcinoma", assess=False)
    try:
        return build(replace(reference, values=reference.values.loc[shared]))
    except CellpartsError:
        return build(reference)


def conditions() -> None:
    """The four main cohorts as users might bring them, with the shipped constants, against the DNA share."""
    protocol = Protocol(cellparts.load_panel("tumour"))
    rows: Rows = {}
    for title, way in WAYS.items():
        tables = [answers(protocol, *way(load(name))) for name in MAIN]
        figures = pd.DataFrame([against(table, "dna_share") for table in tables])
        means = figures[["r", "RMSE", "covered", "ok", "ok but far off"]].mean().to_dict()
        normals = in_normals(pd.concat(tables))
        rows[title,] = means | {name: normals.get(name, np.nan) for name in ("under 0.10", "over, and ok")}
    print_rows(rows, "The cohorts")


def dilutions() -> None:
    """Real tumours, mixed with their cohort's normals down to a known share."""
    protocol = Protocol(cellparts.load_panel("tumour"))
    rows: Rows = {}
    for (low, high), normals in product(
        ((0.05, 0.15), (0.15, 0.3), (0.3, 0.45)), ("named", "unnamed", "none")
    ):
        cohorts = [it for name in MAIN[1:] for it in diluted(load(name), low, high, normals != "none")]
        table = answers(protocol, *(it.with_normals_named() if normals == "named" else it for it in cohorts))
        table = table[table["dna_share"] > 0]
        missed, ok = table["tumour"] == 0, table["verdict"] == "ok"
        figures = against(table, "dna_share")
        rows[f"{low:.0%}–{high:.0%}", normals] = {
            "read as none": missed.mean(),
            "none, and ok": (missed & ok).mean(),
            "covered": figures["covered"],
            "ok but far off": np.nan_to_num(figures["ok but far off"]),
        }
    print_rows(rows, "Share", "Normals")


def correction() -> None:
    """The error of corrected betas."""
    print_rows(correction_rows(), "Mixtures")


PARTS = {part.__name__: part for part in (methylation, protocols, conditions, dilutions, correction)}
for chosen in sys.argv[1:] or PARTS:
    PARTS[chosen]()
