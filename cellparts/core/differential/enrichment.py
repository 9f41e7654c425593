"""Which gene sets the hits of a differential analysis fall in. It all runs offline."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ..io.formats.gmt import read_gmt
from ..io.gene_tables import gene_tables
from ..io.probe_map import read_probe_map
from ..io.samples import read_samples
from ..io.upload import Source
from ..model import InputError, Progress, Samples, silent
from ..model.messages import choose, count, listing
from ..model.progress import steps
from ..model.samples import are_among
from ..panels import published
from ..panels.rna import hallmark_sets
from ..prepare.genes import gene_symbols
from ..sheet.names import match_names
from ..simulate import genes as simulated
from ..stats.linear import blocks
from ..stats.multiple import LEVEL, benjamini_hochberg
from ..stats.overlap import Overlap
from .designs import ADJUSTED, PLAIN
from .result import Differences

EITHER, UP, DOWN = "either", "up", "down"
_SMALLEST_SET = 3
_FEWEST_PAIRS = 6
_STRATUM_WIDTH = 1.15
_COLUMNS = ["cell_type", "direction", "gene_set", "size", "hits", "expected", "p", "q", "genes"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Enrichment:
    """Gene sets against the hits. Printing it gives the finding.

    Attributes:
        table: by cell type and direction, each set's tested genes (``size``), its ``hits``, the number
            ``expected`` by chance, ``p``, ``q`` and the ``genes``; the strongest first. The direction is
            that of gene activity: "up", "down" or "either".
    """

    table: pd.DataFrame
    simulated: bool
    notes: tuple[str, ...]

    @property
    def sentence(self) -> str:
        """The finding."""
        opening, names = "Simulated data. " * self.simulated, self.table["gene_set"]
        found = names[self.table["q"] < LEVEL].unique()
        if self.table.empty:
            return f"{opening}No gene counts as a hit, so there is nothing to look up."
        if not len(found):
            tested = count(names.nunique(), "gene set")
            return f"{opening}None of the {tested} holds clearly more hits than chance."
        verb = "holds" if len(found) == 1 else "hold"
        return f"{opening}{count(len(found), 'gene set')} {verb} more hits than chance: {listing(found, 3)}."

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *self.notes, self.table.drop(columns="genes").head(10).to_string()])


def enrich(
    differences: Differences,
    cell_type: str | None = None,
    *,
    gene_sets: Source | Mapping[str, Collection[str]] | None = None,
    probe_genes: Source | pd.DataFrame | pd.Series | None = None,
    expression: Source | pd.DataFrame | Samples | None = None,
    shared: bool = False,
    progress: Progress = silent,
) -> Enrichment:
    """Test gene sets for an excess of hits, against the background of the tested genes.

    A gene is compared only with genes that have about as many probes, so many probes are no advantage.

    Args:
        cell_type: which of the results to take. By default the adjusted one, or each cell type.
        gene_sets: a GMT file, or genes by set. By default, the Hallmark sets.
        probe_genes: a table of probes and genes. By default, the catalogue's "probe-genes".
        expression: of the same samples. It shows whether more methylation means less of a gene, which
            is otherwise assumed.
        shared: also count the genes that are hits in several cell types.

    >>> cellparts.enrich(differences, gene_sets="pathways.gmt").table  # doctest: +SKIP
    """
    progress(0, "Finding each feature's genes")
    links = _links(differences, probe_genes)
    probes = links["gene"].value_counts(sort=False)
    members = _members(_sets(differences, gene_sets), probes.index)
    calls = differences.calls
    bulk = next((name for name in (ADJUSTED, PLAIN) if name in calls), "")
    by_type = not bulk
    names = list(calls) if by_type and not cell_type else [choose(cell_type or bulk, calls, "result")]
    calls = calls if by_type else calls[names]
    notes = [f"The background is the {count(len(probes), 'tested gene')}."]
    activity: pd.Series | float = -1.0 if differences.modality == "methylation" else 1.0
    links = links[calls.any(axis=1).to_numpy()[links["row"]]]
    if expression is not None:
        activity = _correlation_signs(differences, links, read_samples(expression, modality="rna"))
        notes.append("Up and down come from how each gene's expression follows its probes.")
    elif differences.modality == "methylation":
        notes.append("Less methylation is taken to turn a gene up, as it does at a promoter.")
    moves = pd.DataFrame(calls.to_numpy()[links["row"]], links.index, calls.columns)
    hit = (moves != 0).groupby(links["gene"]).any().reindex(probes.index, fill_value=False)
    if by_type and not shared and (common := hit.sum(axis=1) > 1).any():
        hit = hit.mask(common, False, axis=0)
        notes.append(f"Not counted: {count(int(common.sum()), 'gene')} found in more than one cell type.")
    strata = np.unique(np.floor(np.log(probes.to_numpy()) / np.log(_STRATUM_WIDTH)), return_inverse=True)[1]
    lists = [
        (name, direction, genes)
        for name in names
        for direction, genes in _directions(hit[name], moves[name] * activity, links["gene"])
        if genes.any()
    ]
    tables = [
        _test(genes, strata, members, step).assign(cell_type=name, direction=direction)
        for (name, direction, genes), step in steps(lists, progress)
    ]
    table = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=_COLUMNS)
    table["q"] = table.groupby("cell_type")["p"].transform(benjamini_hochberg)
    return Enrichment(
        table=table.sort_values("p", kind="stable", ignore_index=True),
        simulated=differences.simulated,
        notes=tuple(notes),
    )


def on_simulated_array(differences: Differences) -> bool:
    """Whether the features are the simulator's, which has its own genes and sets."""
    own = simulated.GENES if differences.modality == "rna" else simulated.PROBES
    return bool(are_among(differences.features, own).any())


def _links(differences: Differences, given: Source | pd.DataFrame | pd.Series | None) -> pd.DataFrame:
    """Each pair of a feature's ``row`` and a ``gene``."""
    features = differences.features
    if given is not None:
        genes = read_probe_map(given, features)
    elif differences.modality == "rna":
        genes = features.to_series()
    else:
        genes = simulated.probe_genes() if on_simulated_array(differences) else published.probe_genes()
    links = pd.DataFrame({"row": features.get_indexer(genes.index), "gene": genes.to_numpy()})
    links = links[links["row"] >= 0]
    if links.empty:
        raise InputError(
            f"No gene is known for these features ({listing(features, 3)}). Give a probe-to-gene table."
        )
    return links.assign(gene=_symbols(links["gene"])).drop_duplicates(ignore_index=True)


def _symbols(names: Collection[str]) -> pd.Index:
    codes, distinct = pd.factorize(pd.Index(names))
    return gene_symbols(distinct, gene_tables()).str.upper()[codes]


def _sets(
    differences: Differences, given: Source | Mapping[str, Collection[str]] | None
) -> Mapping[str, Collection[str]]:
    if given is None:
        return simulated.gene_sets() if on_simulated_array(differences) else hallmark_sets()
    return given if isinstance(given, Mapping) else read_gmt(given)


def _members(sets: Mapping[str, Collection[str]], background: pd.Index) -> dict[str, np.ndarray]:
    """Each set as positions in the background."""
    listed = [gene for genes in sets.values() for gene in genes]
    places = np.split(
        background.get_indexer(_symbols(listed)), np.cumsum([len(genes) for genes in sets.values()])
    )
    members = {name: np.unique(own[own >= 0]) for name, own in zip(sets, places, strict=False)}
    members = {name: own for name, own in members.items() if len(own) >= _SMALLEST_SET}
    if not members:
        raise InputError(
            f"No gene set has {_SMALLEST_SET} or more of the tested genes. The sets name genes like "
            f"{listing(listed[:3])}, and the data like {listing(background[:3])}."
        )
    return members


def _directions(hit: pd.Series, moves: pd.Series, genes: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """The hit genes, then those whose features agree on a direction."""
    up, down = (hit.index.isin(genes[side * moves > 0]) for side in (1, -1))
    yield from ((UP, hit & up & ~down), (DOWN, hit & down & ~up), (EITHER, hit))


def _test(
    hit: pd.Series, strata: np.ndarray, members: Mapping[str, np.ndarray], progress: Progress
) -> pd.DataFrame:
    flags, names = hit.to_numpy(bool), hit.index.to_numpy()
    overlap, rows = Overlap(flags, strata), []
    for done, (name, own) in enumerate(members.items()):
        found = names[own[flags[own]]]
        rows.append((name, len(own), len(found), *overlap.test(own), " ".join(sorted(found))))
        progress(done / len(members), "Testing gene sets")
    return pd.DataFrame(rows, columns=["gene_set", "size", "hits", "expected", "p", "genes"])


def _correlation_signs(differences: Differences, links: pd.DataFrame, expression: Samples) -> pd.Series:
    """For each link, the sign of the probe's correlation with its gene; 0 unless p < 0.05."""
    names = differences.fractions.index
    matched = match_names(expression.values.columns, names)
    if len(matched) < _FEWEST_PAIRS:
        raise InputError(
            f"{expression.name} shares {count(len(matched), 'sample')} with the tested ones "
            f"({listing(names, 3)}); a direction needs at least {_FEWEST_PAIRS}."
        )
    levels = np.log2(expression.values[list(matched.values())] + 1).set_axis(
        _symbols(expression.values.index)
    )
    levels, columns = levels[~levels.index.duplicated()], names.get_indexer(list(matched))
    signs = pd.Series(0.0, links.index)
    for rows in blocks(differences.values):
        own = links[links["row"].between(rows.start, rows.stop - 1)]
        if len(own):
            probes = differences.values[rows][own["row"] - rows.start][:, columns]
            signs[own.index] = _clear_signs(probes, levels.reindex(own["gene"]).to_numpy())
    return signs


def _clear_signs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    pairs = np.isfinite(first + second).sum(axis=1)
    r = pd.DataFrame(first).corrwith(pd.DataFrame(second), axis=1).fillna(0).to_numpy()
    p = special.betainc(np.maximum(pairs - 2, 1) / 2, 0.5, (1 - r**2).clip(0))
    return np.sign(r) * ((p < LEVEL) & (pairs >= _FEWEST_PAIRS))
