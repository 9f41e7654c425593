"""Every chart of the dashboard, as a Plotly figure: ``cellparts.plot.composition(result, by="group")``."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec

from plotly.graph_objects import Figure

from .core.explore import composition as _composition
from .core.explore.patient import patient as _describe_patient
from .core.figures import (
    agreement,
    array_quality,
    benchmark,
    cell_types,
    differences,
    enrichment,
    groups,
    panel_quality,
    purity,
    training,
)
from .core.figures.base import Chart
from .core.figures.composition import group_chart, sample_chart
from .core.figures.patient import patient_chart
from .core.model import Result
from .core.model.messages import choose

_Arguments = ParamSpec("_Arguments")


def composition(
    result: Result, by: str | None = None, *, view: str | None = None, sort: str | None = None
) -> Figure:
    """One stacked bar per sample, or a heat map if the figures are scores.

    Args:
        by: the sample sheet's column to group the samples by.
        view: "main", "immune" or "all"; by default the most useful for the result.
        sort: the cell type to order each group by, as the legend names it; by default the first.
            "" keeps the order of the file.
    """
    shown = _composition.view(result, view)
    order = shown.shares.columns[0] if sort is None else sort and choose(sort, shown.shares, "cell type")
    return sample_chart(result, shown, by, order).figure


def group_means(result: Result, by: str | None = None, *, view: str | None = None) -> Figure:
    """One stacked bar per group: the mean of its reliable samples. The arguments are ``composition``'s."""
    return group_chart(result, _composition.view(result, view), by).figure


def patient(result: Result, sample: str, by: str | None = None) -> Figure:
    """One sample's shares with their intervals, beside the others of its group in column ``by``."""
    return patient_chart(result, _describe_patient(result, sample, by)).figure


def _figure_of(chart: Callable[_Arguments, Chart]) -> Callable[_Arguments, Figure]:
    """A chart's function, made to return the figure without its table."""

    @wraps(chart)
    def draw(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> Figure:
        return chart(*arguments, **named).figure

    draw.__signature__ = signature(chart).replace(return_annotation=Figure)  # type: ignore[attr-defined]
    return draw


# From compare_groups and survival
group_values = _figure_of(groups.box_chart)
group_effects = _figure_of(groups.effect_chart)
survival = _figure_of(groups.survival_chart)
hazard_ratios = _figure_of(groups.hazard_chart)

# From differential and enrich
before_and_after = _figure_of(differences.before_and_after_chart)
volcano = _figure_of(differences.volcano_chart)
qq = _figure_of(differences.qq_chart)
feature = _figure_of(differences.feature_chart)
gene_sets = _figure_of(enrichment.enrichment_chart)

# From purity
tumour_shares = _figure_of(purity.shares_chart)
tumour_profile = _figure_of(purity.profile_chart)

# From read_samples on IDAT files
array_signal = _figure_of(array_quality.signal_chart)
beta_densities = _figure_of(array_quality.density_chart)
array_controls = _figure_of(array_quality.controls_chart)
predicted_sex = _figure_of(array_quality.sex_chart)

# From pca, and from panels
pca = _figure_of(cell_types.pca_chart)
markers = _figure_of(cell_types.markers_chart)
confusion = _figure_of(panel_quality.confusion_chart)
size_curve = _figure_of(panel_quality.size_curve_chart)

# From compare
protocol_means = _figure_of(agreement.means_chart)
protocol_clusters = _figure_of(agreement.cluster_chart)

# From score and benchmark
truth_and_estimate = _figure_of(benchmark.truth_chart)
metric = _figure_of(benchmark.metric_chart)
immune_cap_sweep = _figure_of(benchmark.sweep_chart)
detection_limits = _figure_of(benchmark.limits_chart)

# From train_dtd, train_transfer and stress_transfer
training_gain = _figure_of(training.gain_chart)
held_out = _figure_of(training.held_out_chart)
convergence = _figure_of(training.convergence_chart)
sparsity = _figure_of(training.sparsity_chart)
feature_weights = _figure_of(training.weights_chart)
chosen_features = _figure_of(training.chosen_chart)
transfer_stress = _figure_of(training.stress_chart)
