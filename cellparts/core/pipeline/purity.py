"""How much of each sample is tumour: one entry point for methylation and for RNA."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Unpack

import pandas as pd

from ..io.samples import ReadingOptions, Sources, read_samples
from ..io.sheets import SheetSource
from ..methods import own_method
from ..model import InputError, Modality, Panel, Progress, Result, Samples, portion, silent
from ..model.labels import tumour_types
from ..panels.library import PanelSource
from ..panels.loading import load_panel
from ..prepare.joining import join_samples
from ..tumour.methylation.correction import corrected
from ..tumour.methylation.learning import learned_panel
from ..tumour.methylation.share import share_of_cells
from ..tumour.methylation.tables import Atlas
from ..tumour.normals import in_groups
from ..tumour.result import Purity
from .recommend import ready_candidates, recommend
from .run import features_to_read, run_panel
from .tissues import BLOOD, SOLID, tissue_named

_NORMAL_COLUMN = "named as normal"


def purity(
    samples: Sources,
    normals: Sources | None = None,
    *,
    tissue: str | None = None,
    panel: PanelSource | None = None,
    sheet: SheetSource | None = None,
    normal_group: str | Sequence[str] | None = None,
    matched: bool | str = False,
    reference_genes: Sources | None = None,
    expression: bool | None = None,
    tumour_betas: bool = False,
    equalise: bool | None = None,
    modality: Modality | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadingOptions],
) -> Purity:
    """Estimate each sample's tumour share, with an interval and a verdict. Nothing is random.

    Betas need no normals, panel or download, and give the share of DNA. Expression gives the share of
    cells by the tissue's recommended protocol or, with normals, DeMix's share of mRNA.

    Args:
        samples, normals: files, DataFrames of features × samples, or ``Samples``.
        tissue: a plain word such as "lung". It chooses the protocol for RNA; betas share one.
        panel: one with a tumour column, such as the ``panel`` of an earlier answer.
        normal_group: in place of ``normals``, those of ``samples`` that ``sheet`` marks, as "group=normal".
            Several values are joined by commas, or given as a list. For betas, samples that the sheet
            simply calls normal are used unasked; "none" turns that off.
        matched: the sheet's column of patients. For DeMix, True pairs equal names and TCGA barcodes.
        reference_genes: for DeMix, some genes' level in pure tumour, in the units of the normals.
        expression: also estimate each sample's tumour expression. By default only DeMix does.
        tumour_betas: also correct the betas for purity. Every CpG is then read.
        equalise: for DeMix, scale all samples to one total. By default that is done if depths differ.
        reading: further arguments of ``read_samples``, such as ``scale``.

    Raises:
        CellpartsError: the input cannot be used; the message says why.
    """
    solid = SOLID if tissue is None or tissue_named(tissue) == BLOOD else tissue
    named = None if panel is None else load_panel(panel)
    wanted = {} if tumour_betas else features_to_read([named] if named else ready_candidates(solid))

    def read(source: Sources, step: Progress, sheet: SheetSource | None = None) -> Samples:
        return read_samples(source, sheet=sheet, modality=modality, progress=step, **wanted, **reading)

    cohort = read(samples, portion(progress, 0, 0.4), sheet)
    if cohort.modality != "methylation" and (normals is not None or normal_group):
        from ..tumour.demix.fit import demix
        from ..tumour.demix.inputs import read_cohort
        from .demix import beside_cells

        if named:
            raise InputError("With normal samples, expression is split by DeMix, which takes no panel.")
        if cohort.modality == "other":  # genes without names, of which nothing was kept
            cohort = read_samples(samples, sheet=sheet, modality="rna", **reading)
        with_normals = read_cohort(
            cohort,
            normals,
            sheet=sheet,
            normal_group=normal_group,
            matched=matched,
            reference_genes=reference_genes,
            equalise=equalise,
            reading=reading,
            progress=portion(progress, 0.4, 0.5),
        )
        found = demix(with_normals, expression=expression is not False, progress=portion(progress, 0.5, 0.9))
        return beside_cells(found, cohort, tissue, portion(progress, 0.9, 1))
    if reference_genes is not None or equalise is not None:
        raise InputError(
            "Reference genes and equalising belong to DeMix, which needs expression and normals."
        )

    others = None if normals is None else read(normals, portion(progress, 0.4, 0.5))
    everyone, options = _with_normals(cohort, others, normal_group, matched)
    result = _run(everyone, named, solid, options, portion(progress, 0.5, 0.7))
    found = _shares(result, cohort.values.columns)
    if tumour_betas and cohort.modality == "methylation":
        shares = _tumour_total(result, result.fractions).mask(result.unreliable)
        own = corrected(everyone, shares, progress=portion(progress, 0.7, 1))
        return replace(found, tumour_betas=own, notes=(*found.notes, *own.notes[len(everyone.notes) :]))
    if expression and cohort.modality == "rna":
        from .cell_expression import cell_expression

        own = cell_expression(result, progress=portion(progress, 0.7, 1))
        notes = tuple(dict.fromkeys((*found.notes, *own.notes)))
        return replace(found, tumour_expression=own.values, notes=notes)
    return found


def _with_normals(
    cohort: Samples, normals: Samples | None, normal_group: str | Sequence[str] | None, matched: bool | str
) -> tuple[Samples, dict[str, str]]:
    """The samples and any separate normals as one cohort, and the options that name normals and patients."""
    options = {"patient": matched} if isinstance(matched, str) else {}
    if normals is None:
        groups = [normal_group] if isinstance(normal_group, str) else list(normal_group or ())
        if len(groups) <= 1:
            return cohort, options | ({"normal_group": groups[0]} if any(groups) else {})
    is_normal = in_groups(cohort.sheet, normal_group or ())
    if normals is not None:
        if normals.modality != cohort.modality:
            raise InputError(f"{cohort.name} holds methylation, and the normals do not.")
        # A normal often bears the name of its patient's tumour.
        names = {name: f"{name} (normal)" for name in normals.values.columns.intersection(is_normal.index)}
        normals = replace(normals, values=normals.values.rename(columns=names), sheet=pd.DataFrame())
        cohort = replace(join_samples([cohort, normals]), name=cohort.name, sheet=cohort.sheet)
        is_normal = is_normal.reindex(cohort.values.columns, fill_value=True)
    sheet = cohort.sheet.assign(**{_NORMAL_COLUMN: is_normal.map({True: "yes", False: "no"})})
    return replace(cohort, sheet=sheet), options | {"normal_group": f"{_NORMAL_COLUMN}=yes"}


def _run(
    samples: Samples, panel: Panel | None, tissue: str, options: dict[str, str], progress: Progress
) -> Result:
    """Run the named or the recommended panel, with those of the options that its method has."""
    notes: tuple[str, ...] = ()
    if panel is None:
        advice = recommend(samples, tissue)
        panel = load_panel(advice.protocol.panel_name)
        notes = advice.notes if samples.modality == "rna" else ()
    method = own_method(panel)
    known = {option.name for option in method.options} if method else set()
    if set(options) - known:
        notes += (f"Panel {panel.name} makes no use of normals or patients.",)
    options = {name: value for name, value in options.items() if name in known}
    # A method that finds the tumour share by itself has no need here of the immune types.
    quick = replace(panel, second=None) if Atlas.find(panel) else panel
    result = run_panel(samples, quick, options=options, progress=progress)
    return replace(result, panel=panel, notes=(*notes, *result.notes))


def _tumour_total(result: Result, table: pd.DataFrame) -> pd.Series:
    """The sum of a table's tumour columns. Bounds add up too, which errs on the wide side."""
    tumours = tumour_types(result.fractions, result.panel)
    if tumours and result.unit != "scores":
        return table[tumours].sum(axis=1, skipna=False)
    raise InputError(
        f"Panel {result.panel.name} gives no tumour share. Leave the panel out, or name another."
    )


def _shares(result: Result, wanted: pd.Index) -> Purity:
    tables = {"tumour": result.fractions, "lower": result.lower, "upper": result.upper}
    totals = {name: _tumour_total(result, table) for name, table in tables.items() if table is not None}
    shares = pd.DataFrame(totals, columns=list(tables), dtype=float)
    shares["upper"] = shares["upper"].clip(upper=1)
    shares = shares.join(result.diagnostics.filter(["verdict", "reason", "tumour_chance"]))
    if "tumour_chance" in shares:
        plain = (shares["tumour"] > 0).map(
            {True: "It shows clear signs of tumour.", False: "It looks normal."}
        )
        shares["reason"] = shares["reason"].mask(shares["verdict"] == "ok", plain)
        shares = shares.join(share_of_cells(shares))
    assert result.samples is not None
    unit: Literal["mrna", "cells"] = "mrna" if result.unit == "mrna" else "cells"
    return Purity(
        shares=shares.loc[wanted].rename_axis("sample"),
        unit="dna" if result.samples.modality == "methylation" else unit,
        design=f"the method {result.method} on the panel {result.panel.name}",
        sheet=result.sheet.loc[wanted].drop(columns=_NORMAL_COLUMN, errors="ignore"),
        simulated=result.simulated,
        notes=result.notes,
        panel=learned_panel(result),
    )
