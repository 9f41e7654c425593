"""``python -m benchmarks.verdicts``: how often verdicts flag a missing cell type, and an ordinary sample.

The rules' limits were chosen on the lines marked "tuning". Each panel runs with its default method.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import cellparts
from cellparts import Panel, Samples
from cellparts.core.pipeline.expression import to_panel_units
from cellparts.core.scoring.overall import tumour_type

from .data import cohort, data_table
from .harness import markdown, real_data
from .real_samples import patients, profiles_of, scoreboard_trials, source_of
from .scoreboard.conditions import ABSENT_SHARE, CONDITIONS
from .scoreboard.protocols import panel_for
from .scoreboard.sets import SETS, Source, Trial

Row = dict[str, object]
Run = tuple[Samples, Source | Panel]


def flagged(runs: Iterable[Run]) -> str:
    """The share of samples that are not "ok": on the usual panel and, if one can be built, on COVE's."""
    runs = list(runs)
    if not runs:
        return "–"
    recipes = ("usual",) if isinstance(runs[0][1], str | Panel) else ("usual", "cove")
    shares = []
    for recipe in recipes:
        panels = [source if isinstance(source, Panel) else panel_for(source, recipe) for _, source in runs]
        verdicts = pd.concat(
            cellparts.deconvolve(samples, panel).diagnostics["verdict"]
            for (samples, _), panel in zip(runs, panels, strict=True)
        )
        shares.append(f"{(verdicts != 'ok').mean():.0%}")
    return f"{' / '.join(shares)} of {len(verdicts)}"


def line(group: str, name: str, ordinary: Iterable[Run], lacking: Iterable[Run] = ()) -> Row:
    return {"Group": group, "Samples": name, "Ordinary": flagged(ordinary), "Absent type": flagged(lacking)}


def _runs(trials: Iterable[Trial]) -> list[Run]:
    return [(trial.samples, trial.source) for trial in trials]


def _spiked(samples: Samples, foreign: pd.DataFrame) -> Samples:
    """Each sample with 30% of one foreign profile, on the features that both have."""
    features = samples.values.index.intersection(foreign.index)
    added = foreign.loc[features].to_numpy()[:, np.arange(samples.values.shape[1]) % foreign.shape[1]]
    return replace(samples, values=(1 - ABSENT_SHARE) * samples.values.loc[features] + ABSENT_SHARE * added)


def _without_each_type(name: str) -> Iterator[Run]:
    """One laboratory's blood profiles, mixed, on another's published panel less one column."""
    (trial,) = SETS[name]()
    assert isinstance(trial.source, str) and isinstance(trial.pool, cellparts.Reference)
    panel, profiles = cellparts.load_panel(trial.source), trial.pool.values
    for absent in profiles:
        rest = trial.truth.drop(columns=absent)[:10]
        others = replace(trial.samples, values=profiles[rest.columns] @ rest.div(rest.sum(axis=1), axis=0).T)
        lacking = replace(panel, centroids=panel.centroids.drop(columns=absent))
        yield _spiked(replace(others, sheet=pd.DataFrame()), profiles[[absent]]), lacking


def scoreboard_lines() -> Iterator[Row]:
    """Each set's ordinary samples, and its mixtures with each type in turn left out of the panel."""
    for group, name, trials in scoreboard_trials():
        if name == "tumour-lines":  # its reference has no tumour
            yield line(group, name, [], _runs(trials))
        elif "-on-" in name:  # a published panel, which cannot be built again without a type
            yield line(group, name, _runs(trials), _without_each_type(name))
        else:
            yield line(group, name, _runs(trials), _runs(CONDITIONS["absent type"](trials)))


def blood_lines() -> Iterator[Row]:
    """Real blood, as it is and with 30% of real solid-tissue cells added."""
    leukocytes, carcinoma = source_of("blood-mixtures"), profiles_of("titration")
    solid = carcinoma.values.loc[:, carcinoma.labels != "Immune"]
    bloods = cohort("methylation/cohort_blood_headneck")
    yield line(
        "tuning", "Whole blood, methylation", [(bloods, leukocytes)], [(_spiked(bloods, solid), leukocytes)]
    )
    other = cellparts.read_samples(real_data() / "golden/cetygo_blood/mixture.csv.gz")
    yield line("tuning", "Whole blood on blood-450k", [(other, "blood-450k")])

    pool = next(iter(SETS["carcinoma-b"]())).pool
    assert isinstance(pool, cellparts.Reference)
    spiked = _spiked(cohort("methylation/mix_blood"), pool.values.loc[:, pool.labels != "Immune"])
    yield line("reporting", "blood-mixtures with solid cells", [], [(spiked, leukocytes)])
    lungs = to_panel_units(cohort("rna/tumours_lung"), cellparts.load_panel("til10")).values
    # Two of the four are lymph nodes with under 0.1% of cancer cells, which add nothing foreign to blood.
    cancerous = data_table("rna/bulk_melanoma", "truth.csv").query("`cancer cell` > 0.01").index
    melanomas = cohort("rna/bulk_melanoma").values[cancerous]
    for group, name, tissue in (("tuning", "lung", lungs), ("reporting", "melanoma", melanomas)):
        for trial in SETS["hoek"]():
            if not isinstance(trial.source, str):
                lacking = [(_spiked(trial.samples, tissue), trial.source)]
                yield line(group, f"hoek ({trial.reference_name}) with {name}", [], lacking)
    yield line("tuning", "Lung tumours and normals on til10", [(cohort("rna/tumours_lung"), "til10")])


def patient_lines() -> Iterator[Row]:
    """Tumours on COVE panels: with a tumour column, by third of tumour share, and without one."""
    for name, samples, source, share in patients():
        assert not isinstance(source, str)
        tumour, share = tumour_type(source.labels.unique()), share[share > 0]
        result = cellparts.deconvolve(samples.take(share.index), panel_for(source, "cove"))
        verdicts, error = result.diagnostics["verdict"], (result.fractions[tumour] - share) ** 2
        thirds = pd.qcut(share.rank(method="first"), 3)
        normal = source.take(source.labels.index[source.labels != tumour])
        lacking = cellparts.deconvolve(samples.take(share.index[share >= 0.3]), panel_for(normal, "cove"))
        rmse = error.groupby(verdicts == "ok").mean().reindex([True, False]) ** 0.5
        yield {
            "Cohort": name,
            "Tumours": len(share),
            "Check, by third": ", ".join(f"{it:.0%}" for it in (verdicts == "check").groupby(thirds).mean()),
            "Unreliable": int(result.unreliable.sum()),
            "RMSE if ok, if not": ", ".join("–" if np.isnan(it) else f"{it:.2f}" for it in rmse),
            "No tumour column: flagged": f"{(lacking.diagnostics['verdict'] != 'ok').mean():.0%}",
            "Of them unreliable": int(lacking.unreliable.sum()),
        }


if __name__ == "__main__":
    lines = [*scoreboard_lines(), *blood_lines()]
    print(
        markdown(pd.DataFrame(sorted(lines, key=lambda row: row["Group"] == "tuning"))),
        end="\n\n",
        flush=True,
    )
    print(markdown(pd.DataFrame(patient_lines())))
