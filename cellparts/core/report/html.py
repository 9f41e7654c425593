"""Self-contained HTML reports, for a cohort or one patient. They load nothing from elsewhere."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from ..explore.composition import VIEWS, caveats, group_means, headline, sample_groups, view, views
from ..explore.patient import patient
from ..figures.array_quality import quality_charts
from ..figures.base import Chart
from ..figures.composition import group_chart, sample_chart
from ..figures.groups import effect_chart
from ..figures.patient import patient_chart
from ..groups.differences import GroupOptions, compare_groups
from ..model import InputError, Result
from ..model.result import VERDICTS
from ..prepare.quality import quality_summary
from .patient import allowed_facts, allowed_group, allowed_reason
from .provenance import methods_paragraph, record
from .quality import readable_quality

_PAGE_WIDTH = 700  # pixels between the margins of A4 and of US Letter


def html_report(
    result: Result,
    *,
    group: str | None = None,
    sample: str | None = None,
    comparison: GroupOptions | None = None,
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
        methods=methods_paragraph(result, anonymous=sample is not None),
        record=record(result, anonymous=sample is not None),
        plotly=get_plotlyjs(),
    )
    return page.encode()


def _cohort(result: Result, by: str | None, comparison: GroupOptions) -> dict[str, object]:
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
                "charts": [_chart_html(chart, height=300) for chart in charts],
                "caveats": caveats(result, shown),
                "table": _table(
                    pd.concat([means.iloc[:, :2], _formatted(means.iloc[:, 2:], figure)], axis=1)
                ),
            }
        )
    shown = view(result, "all")
    estimates = _formatted(shown.shares, figure)
    for name in shown.lower:
        bounds = _formatted(100 * pd.concat([shown.lower[name], shown.upper[name]], axis=1), "{:.0f}")
        estimates[name] += "\n" + bounds.iloc[:, 0] + "–" + bounds.iloc[:, 1]
    verdicts = result.diagnostics["verdict"]
    every = pd.concat([*([sample_groups(result, by).rename(by)] if by else []), estimates, verdicts], axis=1)
    doubtful = result.diagnostics.loc[verdicts != "ok", ["verdict", "reason"]]
    if len(doubtful):
        sections.append({"title": "Samples to check or leave out", "table": _table(doubtful), "prose": True})
    if result.samples and result.samples.has_quality:
        sections.append(
            {
                "title": "Quality control",
                "lines": quality_summary(result.samples),
                "charts": [
                    _chart_html(chart, height=260) for chart in quality_charts(result.samples).values()
                ],
                "table": _table(readable_quality(result.samples)),
            }
        )
    intervals = ["A range under a figure is its 90% interval, in per cent."] if shown.lower.shape[1] else []
    sections.append({"title": "Every sample", "caveats": intervals, "table": _table(every)})
    tally = ", ".join(f"{(verdicts == verdict).sum():,} {verdict}" for verdict in VERDICTS)
    return {
        "title": f"Cell composition of {result.name}",
        "facts": {"Samples": f"{len(verdicts):,}", "Verdicts": tally},
        "sections": sections,
        "notes": result.notes,
    }


def _tests(result: Result, by: str, comparison: GroupOptions) -> dict[str, object]:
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
        "charts": [_chart_html(effect_chart(tests))],
        "caveats": [tests.explanation, *tests.notes],
    }


def _patient(result: Result, sample: str, by: str | None) -> dict[str, object]:
    described = patient(result, sample, by)
    if by and "place" in described.table:
        described = replace(described, group=allowed_group(result, described.sample, described.group))
    section = {
        "title": "Composition",
        "lines": described.findings,
        "charts": [_chart_html(patient_chart(result, described))],
        "table": _table(described.readable),
    }
    sections: list[object] = [section]
    if result.samples and result.samples.has_quality:
        own = readable_quality(result.samples).loc[[described.sample]]
        sections.append({"title": "Quality control", "table": _table(own)})
    return {
        "title": f"Cell composition of sample {described.sample}",
        "facts": allowed_facts(result, described.sample),
        "verdict": described.verdict,
        "reason": allowed_reason(result, described.sample),
        "sections": sections,
    }


def _formatted(table: pd.DataFrame, figure: str) -> pd.DataFrame:
    return table.map(lambda value: "–" if pd.isna(value) else figure.format(value))


def _table(table: pd.DataFrame) -> dict[str, object]:
    return {"head": [table.index.name or "", *table.columns], "rows": list(table.itertuples(name=None))}


def _chart_html(chart: Chart, height: int | None = None) -> str:
    figure = chart.figure.update_layout(
        template="plotly_white",
        width=_PAGE_WIDTH,
        height=height or chart.figure.layout.height,
        font={"family": "system-ui, sans-serif", "size": 11},
    )
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))
