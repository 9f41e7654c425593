"""Self-contained HTML reports, for a cohort or one patient. They load nothing from elsewhere."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from ..explore.composition import VIEWS, caveats, group_means, headline, sample_groups, view, views
from ..explore.patient import patient
from ..figures.base import Chart
from ..figures.composition import group_chart, sample_chart
from ..figures.groups import effect_chart
from ..figures.patient import patient_chart
from ..groups.differences import compare_groups
from ..model import InputError, Result
from ..model.result import VERDICTS
from .provenance import methods_paragraph, record

_PAGE_WIDTH = 700  # pixels between the margins of A4 and of US Letter


def html_report(
    result: Result,
    *,
    group: str | None = None,
    sample: str | None = None,
    comparison: Mapping[str, Any] | None = None,
) -> bytes:
    """A printable report on the cohort or, with ``sample``, on one patient.

    Args:
        group: the sheet column that groups the samples.
        comparison: arguments of ``compare_groups`` for the cohort's tests, such as ``{"group": "HGSOC"}``.
    """
    content = _cohort(result, group, comparison or {}) if sample is None else _patient(result, sample, group)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("report.html").render(
        **content,
        simulated=result.simulated,
        today=date.today().isoformat(),
        methods=methods_paragraph(result),
        record=record(result),
        plotly=get_plotlyjs(),
    )
    return page.encode()


def _cohort(result: Result, by: str | None, comparison: Mapping[str, Any]) -> dict[str, object]:
    figure = "{:.3g}" if result.unit == "scores" else "{:.1%}"
    sections = [_tests(result, by, comparison)] if by else []
    for name in views(result)[:2]:
        shown = view(result, name)
        means = group_means(result, shown, by)
        charts = [sample_chart(result, shown, by, shown.shares.columns[0])]
        charts += [group_chart(result, shown, by)] if by else []
        sections.append(
            {
                "title": VIEWS[name],
                "lines": [headline(result, shown, by)],
                "charts": [_drawn(chart, height=300) for chart in charts],
                "caveats": caveats(result, shown),
                "table": _cells(pd.concat([means.iloc[:, :2], _text(means.iloc[:, 2:], figure)], axis=1)),
            }
        )
    shown = view(result, "all")
    estimates = _text(shown.shares, figure)
    for name in shown.lower:
        bounds = _text(100 * pd.concat([shown.lower[name], shown.upper[name]], axis=1), "{:.0f}")
        estimates[name] += "\n" + bounds.iloc[:, 0] + "–" + bounds.iloc[:, 1]
    verdicts = result.diagnostics["verdict"]
    every = pd.concat([*([sample_groups(result, by).rename(by)] if by else []), estimates, verdicts], axis=1)
    doubtful = result.diagnostics.loc[verdicts != "ok", ["verdict", "reason"]]
    if len(doubtful):
        sections.append({"title": "Samples to check or leave out", "table": _cells(doubtful), "prose": True})
    intervals = ["Under each figure is its 90% interval, in per cent."] if shown.lower.shape[1] else []
    sections.append({"title": "Every sample", "caveats": intervals, "table": _cells(every)})
    tally = ", ".join(f"{(verdicts == verdict).sum():,} {verdict}" for verdict in VERDICTS)
    return {
        "title": f"Cell composition of {result.name}",
        "facts": {"Samples": f"{len(verdicts):,}", "Verdicts": tally},
        "sections": sections,
        "notes": result.notes,
    }


def _tests(result: Result, by: str, comparison: Mapping[str, Any]) -> dict[str, object]:
    title = "Do the groups differ?"
    try:
        tests = compare_groups(result, by, **comparison)
    except InputError as error:
        if comparison:
            raise
        return {"title": title, "lines": [f"They were not tested. {error}"]}
    return {
        "title": title,
        "lines": [tests.sentence, *tests.lines],
        "charts": [_drawn(effect_chart(tests))],
        "caveats": [tests.explanation, *tests.notes],
    }


def _patient(result: Result, sample: str, by: str | None) -> dict[str, object]:
    described = patient(result, sample, by)
    others = set(result.fractions.index.drop(described.sample))
    section = {
        "title": "Composition",
        "lines": described.findings,
        "charts": [_drawn(patient_chart(result, described))],
        "table": _cells(described.readable),
    }
    return {
        "title": f"Cell composition of sample {described.sample}",
        "facts": result.sheet.loc[described.sample].dropna().head(8).to_dict(),
        "verdict": described.verdict,
        "reason": described.reason,
        "sections": [section],
        # A note on the cohort can name other patients' samples.
        "notes": [note for note in result.notes if not _names_any(note, others)],
    }


def _names_any(note: str, names: set[str]) -> bool:
    return any(name in note and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", note) for name in names)


def _text(table: pd.DataFrame, figure: str) -> pd.DataFrame:
    return table.map(lambda value: "–" if pd.isna(value) else figure.format(value))


def _cells(table: pd.DataFrame) -> dict[str, object]:
    return {"head": [table.index.name or "", *table.columns], "rows": list(table.itertuples(name=None))}


def _drawn(chart: Chart, height: int | None = None) -> str:
    figure = chart.figure.update_layout(
        template="plotly_white",
        width=_PAGE_WIDTH,
        height=height or chart.figure.layout.height,
        font={"family": "system-ui, sans-serif", "size": 11},
    )
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))
