"""Building a panel from individual pure profiles."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Unpack

from ..io.sheets import SheetSource
from ..model import Cells, Modality, Panel, Progress, Provenance, Stage, portion, silent
from ..model.messages import count
from ..panels.library import PanelSource
from ..panels.naming import place_columns
from .held_out import with_quality
from .labels import usable_labels
from .profiles import Profiles, prepare_profiles
from .recipe import BuildSettings, checked_settings
from .references import ReferenceOptions, ReferenceSource
from .single_cells import divided_by_length, load_profiles_or_cells, pooled_by_donor
from .strategies import make_panel


def build_panel(
    profiles: ReferenceSource,
    labels: SheetSource | None = None,
    strategy: str | None = None,
    *,
    tumour: str | None = None,
    donors: SheetSource | None = None,
    cell_types: Mapping[str, str] | None = None,
    leave_out: Collection[str] = (),
    name: str = "built",
    tissue: str | None = None,
    modality: Modality | None = None,
    per_pair: int | None = None,
    ranking: str | None = None,
    min_difference: float | Mapping[str, float] | None = None,
    fdr: float | None = None,
    immune_stage: PanelSource | bool | None = None,
    size: int | None = None,
    filter_probes: bool = True,
    min_max: bool = False,
    assess: bool = True,
    progress: Progress = silent,
    **reading: Unpack[ReferenceOptions],
) -> Panel:
    """Choose markers from pure profiles of methylation or bulk RNA, and make a panel of them.

    Args:
        profiles: files, a DataFrame of features × profiles, a ``Reference``, or the name of one.
            Of several files, only the features that all share are used.
        labels: cell types as a Series by profile, or a label sheet as a file or DataFrame.
        strategy: "pairwise", "one-vs-all", "compact" or "cove". The default is "pairwise", and for
            single cells that of ``build_cell_panel``; the other strategies pool cells by donor.
        tumour: the label of the tumour profiles, if its name does not say so.
        donors: a Series by profile. A donor's profiles are held out together.
        cell_types: what other unfamiliar labels stand for, such as ``{"FTE": "epithelium"}``.
        leave_out: labels not to use. Blends of the others, such as whole blood or pan-T cells, are left
            out unless ``cell_types`` places them.
        per_pair: pairwise: markers for each pair of types (100; ARIC's preselection takes 1,000).
        ranking: pairwise: by "absolute" t, or by "signed" t as MethylCIBERSORT does, which makes
            the panel depend on the alphabetical order of the labels.
        min_difference: in beta or log2 expression. Pairwise uses 0.2 or 1. One-vs-all also takes
            a number for each class, and tunes those that are not given.
        fdr: the false discovery rate of the moderated t tests (0.01).
        immune_stage: one-vs-all: a finished panel, such as "hepidish", to split the immune class;
            or False for no split. By default it is built from the immune profiles.
        size: compact: the number of CpGs (48).
        filter_probes: remove cross-reactive, SNP-affected and sex-chromosome probes.
        min_max: stretch each profile's betas to run from 0 to 1.
        assess: rebuild with donors held out, and record the tables "recognition", "confusion"
            and, for a compact panel, "size_curve" in ``panel.tables``.
        reading: further arguments of ``load_reference``.

    Raises:
        CellpartsError: the input cannot give a panel; the message says why.
    """
    source = load_profiles_or_cells(
        profiles, labels, progress=portion(progress, 0, 0.3), donors=donors, modality=modality, **reading
    )
    meanings = {**(cell_types or {}), **({} if tumour is None else {tumour: "tumour"})}
    tree = place_columns(source.labels.dropna().unique(), meanings)
    used, notes = usable_labels(source.labels, source.name, leave_out, tree)
    source = replace(source, notes=(*source.notes, *notes))
    choice = {
        "per_pair": per_pair,
        "ranking": ranking,
        "min_difference": min_difference,
        "fdr": fdr,
        "immune_stage": immune_stage,
        "size": size,
    }
    tree = {label: key for label, key in tree.items() if label in used.unique()}
    if isinstance(source, Cells):
        cells = source if len(used) == len(source.labels) else source.take(used.index)
        if strategy is None and all(value is None for value in choice.values()):
            from .scref import build_cell_panel

            return build_cell_panel(
                cells,
                tumour=tumour,
                cell_types=tree,
                name=name,
                tissue=tissue,
                progress=portion(progress, 0.3, 1),
            )
        from ..simulate.pseudobulk import are_read_counts

        if are_reads := are_read_counts(cells, cells.counts.sum(axis=1)):
            cells = divided_by_length(cells)
        reference = pooled_by_donor(cells, "tpm" if are_reads else "umi")
        used = reference.labels
    else:
        cells, reference = None, source
    settings = checked_settings(
        strategy or ("compact" if size else "pairwise"), reference.modality, tree, **choice
    )
    prepared = prepare_profiles(reference, used, filter_probes=filter_probes, min_max=min_max)
    panel = make_panel(prepared, settings, portion(progress, 0.3, 0.5 if assess else 1), cells)
    panel = replace(panel, name=name, tissue=tissue or reference.tissue, tree={**panel.tree, **tree})
    panel = _described(panel, prepared, settings, {"filter_probes": filter_probes, "min_max": min_max})
    return with_quality(panel, prepared, settings, portion(progress, 0.5, 1)) if assess else panel


def _described(
    panel: Panel, profiles: Profiles, settings: BuildSettings, preparation: Mapping[str, bool]
) -> Panel:
    """Add the title, the platform, and the record of how it was built."""
    reference, made = profiles.reference, panel.provenance
    borrowed = settings.immune_stage.provenance if isinstance(settings.immune_stage, Panel) else Provenance()
    origin = {
        "reference": reference.name,
        "digests": dict(reference.digests),
        "profiles": list(profiles.labels.index),
    }
    provenance = Provenance(
        source=f"Built from {count(len(profiles.labels), 'profile')} of {reference.name}",
        licence=borrowed.licence and f"{borrowed.licence} (immune stage)",
        citation=borrowed.citation,
        simulated=reference.simulated or borrowed.simulated,
        settings={**made.settings, **settings.record, **preparation, **origin},
        notes=(*reference.notes, *profiles.notes, *made.notes),
    )
    platform = "tpm" if reference.rna_unit == "tpm" else reference.platform
    if panel.second and settings.immune_stage is None:
        own = Provenance(simulated=reference.simulated)
        stage = replace(
            panel.second.panel, name=f"{panel.name} (immune stage)", platform=platform, provenance=own
        )
        panel = replace(panel, second=Stage(panel.second.parent, replace(stage, tree=settings.tree)))
    title = f"{panel.name}: {len(panel.cell_types)} types, {settings.strategy}"
    only_blood = all(settings.is_within(label, "immune") for label in profiles.types)
    return replace(
        panel,
        title=f"{title}, simulated" if provenance.simulated else title,
        tissue=panel.tissue or ("blood" if only_blood else None),
        platform=platform,
        provenance=provenance,
    )
