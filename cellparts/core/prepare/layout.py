"""What each column of a cohort's table is: a sample, its p-values, one of its signals, or an annotation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..model import Array, InputError
from ..model.messages import count, listing
from ..model.number_text import matches
from ..sheet.names import match_names
from .betas import signal_betas

_GAP = r"[\s._-]*"
_ROLES = {
    "p": rf"(detection|detect|det){_GAP}p({_GAP}val(ue)?s?)?|p{_GAP}val(ue)?s?|detection",
    "unmethylated": rf"un{_GAP}meth(ylated)?({_GAP}(signal|intensity))?|signal{_GAP}(a|cy3|unmethylated)",
    "methylated": rf"meth(ylated)?({_GAP}(signal|intensity))?|signal{_GAP}(b|cy5|methylated)",
    "value": rf"(av(g|e|erage){_GAP})?beta({_GAP}values?)?|avg{_GAP}signal",
    "extra": rf"intensity|(avg{_GAP})?nbeads(_[ab])?|bead{_GAP}stderr(_[ab])?"
    "|gene_symbol|chromosome|genomic_coordinate",
}
_ANY_ROLE = "|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items())
_SUFFIXED = re.compile(rf"(?:(?P<sample>.*?)[\s._:-]+)??(?:{_ANY_ROLE})(?P<copy>[._]+\d+)?", re.IGNORECASE)
_PREFIXED = re.compile(rf"(?:{_ANY_ROLE})[\s._:-]+(?P<sample>.+)", re.IGNORECASE)
_HINT = r"(?i)det|p.?val|meth|signal|beta|intensity|bead|_symbol|chromosome|_coordinate"
ANNOTATION = (
    r"(?i)^(index|level_0|row|#|chr(om(osome)?)?|seqnames|start|end|strand|pos(ition)?|mapinfo|coordinate.*|(gene.?)?length|width"
    r"|genomic.?coordinate|probe.?id.*|address.*|entrez.*|gene.?(id|symbol|name|type).*|genome.?build|ucsc.*|relation.*"
    r"|cpg_(beg|end)|(start|end).?cpg|n.?cpgs?|(chr|start|end|strand)_hg\d+|chromosome_36|position_to_tss|enhancer|dhs|description"
    r"|(gene|transcript|tx|exon|cds|chrom(osome)?)[\W_]?(chr(om)?|start|end|strand|length|size|name)([\W_]+bp.?)?"
    r"|(start|end).?pos(ition)?|id|copies|tf.?family)$"
)
"""Columns that describe a feature, though they may hold numbers or nothing."""
SUMMARY = r"(?i)^(mean|average|median|stdev|variance|(.*[\W_])?gc[\W_]content)$"
"""Columns that do so with decimals."""
TEST_RESULT = (
    r"(?i)^(base.?mean|lfc.?se|log2?.?(fc|fold.?change)|fold.?change|aveexpr|p.?adj|adj.p.val|fdr|q.?value)$"
)
"""What DESeq2, edgeR and limma write beside the samples."""
_UNIT_IN_NAME = re.compile(
    r"(?i)(?:^|[\s._:-]+)(?:(?P<tpm>tpm|scaled.estimate)|(?P<fpkm>[fr]pkm)"
    r"|(?P<counts>(?:raw.?|read.?|expected.)?counts?)|(?P<cpm>cpm|norm(?:ali[sz]ed)?.?counts?))"
    r"(?:$|[\s._:-]+)"
)
UNNAMED = r"^(|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__)$"


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which columns to read, and how they give one value for each sample.

    Attributes:
        columns: those to read. The other lists of columns point into this one.
        values: one column for each sample, unless betas must be made from the signals.
        with_signals: the samples that have signals, in the columns ``methylated`` and ``unmethylated``.
        with_p: the samples that have detection p-values, in the columns ``p``.
        methylation: whether the column names say so, whatever the features are called.
    """

    samples: list[str]
    columns: list[int]
    values: list[int]
    with_signals: Sequence[int] = ()
    methylated: Sequence[int] = ()
    unmethylated: Sequence[int] = ()
    with_p: Sequence[int] = ()
    p: Sequence[int] = ()
    methylation: bool = False
    notes: list[str] = field(default_factory=list)

    def measured(self, numbers: Array, detection_p: float = np.inf) -> Array:
        """Rows × samples from rows × ``columns``, with undetected values missing."""
        if len(self.columns) == len(self.values):
            return numbers
        if self.values:
            values = numbers[:, self.values]
        else:
            values = signal_betas(numbers[:, self.methylated], numbers[:, self.unmethylated])
        undetected = numbers[:, self.p] > detection_p
        values[:, self.with_p] = np.where(undetected, np.nan, values[:, self.with_p])
        return values


def plain_layout(samples: list[str], columns: list[int]) -> Layout:
    """Every column is a sample."""
    return Layout(samples=samples, columns=columns, values=list(range(len(columns))))


def in_one_unit(header: list[str], columns: list[int], scale: str | None) -> Layout | None:
    """The layout of a table that gives each sample in several units, as "A_count" and "A_FPKM".

    The unit that ``scale`` names is read, or else the best. None for any other table.
    """
    by_unit: dict[str, dict[str, int]] = {}
    for column in columns:
        if not (match := _UNIT_IN_NAME.search(header[column])):
            return None
        by_unit.setdefault(str(match.lastgroup), {})[_UNIT_IN_NAME.sub("", header[column])] = column
    samples = [set(own) for own in by_unit.values()]
    if len(samples) < 2 or "" in samples[0] or any(own != samples[0] for own in samples):
        return None
    unit = next(it for it in ((scale or "").rpartition("-")[2], *_UNIT_IN_NAME.groupindex) if it in by_unit)
    chosen = list(by_unit[unit].values())
    note = f"The samples come in several units. Read {listing([header[at] for at in chosen], 2)}."
    return replace(plain_layout(list(by_unit[unit]), chosen), notes=[note])


def find_layout(header: list[str], columns: list[int]) -> Layout:
    """Sort the columns of numbers by their names."""
    names = [header[column] for column in columns]
    hinted = matches(names, _HINT)
    if not hinted.any():
        return plain_layout(names, columns)
    parsed = [_role(name) if hint else ("", name) for name, hint in zip(names, hinted, strict=True)]
    has_signals = _pair_up(parsed)
    has_p = any(role == "p" for role, _ in parsed)
    if not has_p and not has_signals and not all(role and name for role, name in parsed):
        return plain_layout(names, columns)
    if not has_signals:  # then "methylated" is part of a sample's name, as in a control
        parsed = [
            ("", header[at]) if "meth" in role else (role, name)
            for at, (role, name) in zip(columns, parsed, strict=True)
        ]
    found: dict[str, list[tuple[str, int]]] = {role: [] for role in _ROLES}
    ignored, previous = [], ""
    # Where most samples' columns say what they hold, one that does not is an annotation.
    roles = [role for role, _ in parsed]
    labelled = roles.count("value") + roles.count("methylated") > roles.count("")
    for column, (role, name) in zip(columns, parsed, strict=True):
        if not role and labelled:
            ignored.append(header[column])
            continue
        previous = name or (previous if role == "p" else header[column] if role == "value" else "")
        found[role or "value"].append((previous, column))
    return _paired(header, found, ignored)


def _role(name: str) -> tuple[str, str]:
    """A column's role and its sample, which is blank where the name holds only the role."""
    match = _SUFFIXED.fullmatch(name) or _PREFIXED.fullmatch(name)
    if match is None:
        return "", name
    role = next(role for role in _ROLES if match[role])
    if match.re is _SUFFIXED and match["copy"] and (match["sample"] or role != "p"):
        return ("", name) if match["sample"] else (role, match["copy"].lstrip("._"))
    return role, match["sample"] or ""


def _pair_up(parsed: list[tuple[str, str]]) -> bool:
    """Whether the signals come in pairs for most samples, unlike two controls named for their state."""
    names = {kind: {name for role, name in parsed if role == kind} for kind in ("", *_ROLES)}
    pairs = len(names["methylated"] & names["unmethylated"])
    return pairs >= max(1, len(names["value"]), len(names[""]) if not names["value"] else 0)


def _paired(header: list[str], found: dict[str, list[tuple[str, int]]], ignored: list[str]) -> Layout:
    leading = found["value"] or found["methylated"]
    samples = [name for name, _ in leading]
    if not samples:
        raise InputError(
            "It holds only p-values or annotations. Give the table of betas or of signal intensities."
        )
    methylated, unmethylated, p = (
        _by_sample(found[role], samples) for role in ("methylated", "unmethylated", "p")
    )
    if not found["value"] and (lone := set(samples).symmetric_difference(dict(found["unmethylated"]))):
        raise InputError(
            f"{listing(sorted(lone))} must have both a methylated and an unmethylated signal column."
        )
    follows = {column + 1: sample for sample, (_, column) in enumerate(leading)}
    for column in {column for _, column in found["p"]} - set(p.values()):
        if column in follows:
            p.setdefault(follows[column], column)
    lit = sorted(methylated.keys() & unmethylated.keys())
    groups = [
        [column for _, column in found["value"]],
        *([signal[at] for at in lit] for signal in (methylated, unmethylated)),
        list(p.values()),
    ]
    columns = sorted({column for group in groups for column in group})
    place = {column: position for position, column in enumerate(columns)}
    values, *signals, p_columns = ([place[column] for column in group] for group in groups)
    ignored += [header[column] for group in found.values() for _, column in group if column not in place]
    notes = [] if values else ["Made betas from the signal intensities, M / (M + U + 100)."]
    if ignored:
        notes.append(f"Left out {count(len(ignored), 'further column')}: {listing(ignored, 3)}.")
    return Layout(
        samples=samples,
        columns=columns,
        values=values,
        with_signals=lit,
        methylated=signals[0],
        unmethylated=signals[1],
        with_p=list(p),
        p=p_columns,
        methylation=bool(lit) or "beta" in header[leading[0][1]].lower(),
        notes=notes,
    )


def _by_sample(named: list[tuple[str, int]], samples: list[str]) -> dict[int, int]:
    """Each sample's column among these, by the sample's position."""
    columns = dict(named)
    names = match_names(columns, samples)
    return {position: columns[names[sample]] for position, sample in enumerate(samples) if sample in names}
