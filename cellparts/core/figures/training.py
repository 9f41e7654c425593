"""What DTD and transfer learned, and how well."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ..methods.dtd.tables import DtdWeights
from ..methods.transfer.tables import TransferModel
from ..model import InputError, Panel
from ..model.labels import places, type_colours
from ..scoring.accuracy import score
from .base import ACCENT, ALERT, GREY, LEGEND_ABOVE, Chart, finish, label
from .benchmark import truth_chart

_TOP = 25


def gain_chart(model: Panel) -> Chart:
    """Each type's held-out correlation and error, with equal weights and with DTD's."""
    accuracy = _recorded(DtdWeights.of(model).accuracy, model)
    accuracy = accuracy.loc[list(places(accuracy.index, model))]
    names = [label(name) for name in accuracy.index]
    figure = make_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.04)
    for column, (metric, form) in enumerate((("r", ".3f"), ("rmse", ".1%")), 1):
        ends = accuracy[[f"{metric}_before", f"{metric}_after"]].assign(gap=float("nan"))
        figure.add_scatter(
            x=ends.to_numpy().ravel(),
            y=[name for name in names for _ in range(3)],
            mode="lines",
            line={"color": GREY, "width": 1.5},
            hoverinfo="skip",
            showlegend=False,
            row=1,
            col=column,
        )
        for stage, name, colour in (("before", "Equal weights", GREY), ("after", "Learned weights", ACCENT)):
            figure.add_scatter(
                x=accuracy[f"{metric}_{stage}"],
                y=names,
                mode="markers",
                name=name,
                legendgroup=name,
                showlegend=column == 1,
                marker={"color": colour, "size": 11},
                hovertemplate=f"%{{x:{form}}}",
                row=1,
                col=column,
            )
    figure.update_xaxes(title="Correlation with the true share (higher is better)", col=1)
    figure.update_xaxes(title="RMSE (lower is better)", tickformat=".1%", rangemode="tozero", col=2)
    figure.update_yaxes(autorange="reversed", type="category").update_layout(legend=LEGEND_ABOVE)
    return finish(
        figure, accuracy, simulated=True, title="Held-out mixtures", height=max(260, 120 + 24 * len(names))
    )


def held_out_chart(model: Panel) -> Chart:
    """Estimates for unseen samples against the truth (DTD), or against the RNA side (transfer)."""
    if (transfer := TransferModel.find(model)) is None:
        shares = _recorded(DtdWeights.of(model).held_out, model).set_index(["mixture", "cell_type"])
        return truth_chart(score(shares["after"].unstack(), shares["truth"].unstack(), panel=model))
    found = score(transfer.predictions, transfer.targets, panel=model)
    chart = truth_chart(found, simulated=model.provenance.simulated)
    chart.figure.for_each_xaxis(lambda axis: axis.update(title_text=axis.title.text and "From RNA"))
    chart.figure.update_traces(
        hovertemplate="RNA %{x:.1%}, model %{y:.1%}<extra></extra>", selector={"mode": "markers"}
    )
    return Chart(chart.figure, chart.table.rename(columns=lambda name: name.replace(" true", " from RNA")))


def convergence_chart(model: Panel) -> Chart:
    """The mean correlation on the training mixtures, iteration by iteration."""
    path = _recorded(DtdWeights.of(model).convergence, model)
    figure = go.Figure(go.Scatter(x=path["iteration"], y=-path["loss"], mode="lines", line_color=ACCENT))
    figure.update_xaxes(title="Iteration").update_yaxes(title="Mean correlation on training mixtures")
    return finish(figure, path, simulated=model.provenance.simulated, height=340)


def sparsity_chart(model: Panel) -> Chart:
    """Each penalty's cross-validated correlation against the features that it keeps."""
    tried = _recorded(DtdWeights.of(model).sparsity, model)
    chosen = tried["penalty"] == model.provenance.settings["penalty"]
    figure = go.Figure()
    for name, part, colour in (("Tried", tried[~chosen], GREY), ("Chosen", tried[chosen], ACCENT)):
        marker = {"color": colour, "size": 11}
        figure.add_scatter(
            x=part["features"], y=-part["held_out_loss"], mode="markers", name=name, marker=marker
        )
    figure.update_xaxes(title="Features kept").update_yaxes(title="Cross-validated correlation")
    return finish(figure, tried, simulated=model.provenance.simulated, height=340)


def weights_chart(model: Panel) -> Chart:
    """The features with most say in DTD's fit, coloured by the type that each marks."""
    weights = DtdWeights.of(model).weights.sort_values("influence", ascending=False).rename_axis("feature")
    top, figure = weights.head(_TOP), go.Figure()
    for name, colour in type_colours(model.cell_types, model).items():
        part = top[top["marks"] == name]
        names = [label(feature) for feature in part.index]
        figure.add_bar(x=names, y=part["influence"], name=label(name), marker_color=colour)
    figure.update_xaxes(type="category", categoryorder="total descending").update_layout(barmode="stack")
    figure.update_yaxes(title="Share of the fit", tickformat=".1%")
    return finish(figure, weights, simulated=model.provenance.simulated, height=360)


def chosen_chart(model: Panel, cell_type: str) -> Chart:
    """The probes or genes that move one type's share most. The table has every one, for every type."""
    chosen = TransferModel.of(model).chosen
    top = chosen.loc[chosen[cell_type].abs().nlargest(_TOP).index, cell_type]
    colour = type_colours(model.cell_types, model)[cell_type]
    figure = go.Figure(go.Bar(x=[label(name) for name in top.index], y=top, marker_color=colour))
    figure.update_xaxes(type="category")
    figure.update_yaxes(title="Change in share for one standard deviation", tickformat="+.2%")
    return finish(figure, chosen, simulated=model.provenance.simulated, height=360)


def stress_chart(points: pd.DataFrame) -> Chart:
    """The two curves of ``stress_transfer``, with the points at which training is refused."""
    figure = make_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.04)
    for column, curve in enumerate(("mispaired", "pairs"), 1):
        part = points[points["curve"] == curve]
        cross = {"color": ALERT, "symbol": "x-thin", "size": 13, "line": {"width": 2.5, "color": ALERT}}
        for name, rows, metric, style in (
            ("Against the truth, mean of types", part, "pearson", {"line_color": ACCENT}),
            ("Agreement seen in training", part, "agreement", {"line": {"color": GREY, "dash": "dot"}}),
            ("Refused", part[part["refused"]], "pearson", {"mode": "markers", "marker": cross}),
        ):
            shared = {"name": name, "legendgroup": name, "showlegend": column == 1, "row": 1, "col": column}
            figure.add_scatter(x=rows[curve], y=rows[metric], **shared, **style)
    figure.update_xaxes(title="Pairs that are wrong", tickformat=".0%", col=1)
    figure.update_xaxes(title="Number of pairs, all right", col=2).update_yaxes(title="Correlation", col=1)
    return finish(figure.update_layout(legend=LEGEND_ABOVE), points, simulated=True, height=360)


def _recorded(table: pd.DataFrame | None, model: Panel) -> pd.DataFrame:
    if table is None:
        raise InputError(f"The training of {model.name} did not record the figures for this chart.")
    return table
