"""The chart of a gene set analysis."""

import numpy as np
import plotly.graph_objects as go

from ..differential.enrichment import DOWN, EITHER, UP, Enrichment
from ..stats.multiple import LEVEL
from .base import Chart, finish, label
from .differences import minus_log

_DIRECTION_COLOURS = {UP: "#D55E00", DOWN: "#0072B2", EITHER: "#666B70"}
_MOST_SETS = 12


def enrichment_chart(enrichment: Enrichment) -> Chart:
    """The strongest gene sets, each in the direction that suits it best."""
    table = enrichment.table
    top = table[table["hits"] > 0].drop_duplicates(["cell_type", "gene_set"]).head(_MOST_SETS)
    names = top["gene_set"].str.replace("_", " ")
    names = (names + " · " + top["cell_type"] if table["cell_type"].nunique() > 1 else names).map(label)
    figure = go.Figure()
    for direction, rows in top.groupby("direction"):
        figure.add_bar(
            x=minus_log(rows["p"].to_numpy(float)),
            y=names[rows.index],
            orientation="h",
            name={UP: "Genes up", DOWN: "Genes down", EITHER: "Either way"}[direction],
            marker={"color": _DIRECTION_COLOURS[direction], "opacity": np.where(rows["q"] < LEVEL, 1, 0.35)},
            text=[f"{row.hits} of {row.size}; {row.expected:.1f} expected" for row in rows.itertuples()],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="y+text",
        )
    figure.update_yaxes(type="category", categoryorder="array", categoryarray=list(names[::-1]))
    reach = minus_log(top["p"].to_numpy(float)).max(initial=1)
    figure.update_xaxes(title="−log₁₀ p", range=[0, 1.3 * reach]).update_layout(
        showlegend=True, barmode="overlay"
    )
    return finish(
        figure,
        table,
        simulated=enrichment.simulated,
        title="Solid where q < 0.05",
        height=130 + 26 * len(top),
    )
