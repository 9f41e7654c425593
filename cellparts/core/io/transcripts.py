"""Summing transcripts to their genes."""

from dataclasses import replace

import pandas as pd

from ..model import InputError, Samples
from ..model.messages import count, listing
from ..model.number_text import share
from ..model.samples import are_among
from .folders import only_file
from .lines import find_separator, split
from .upload import Source

_TRANSCRIPT = r"^(ENS[A-Z]*T\d{11}|[NX][MR]_\d+|uc\d{3}[a-z]{3})"
_GENCODE_HEADER = r"^ENS[A-Z]*T\d{11}[^|]*\|(ENS[A-Z]*G\d{11}[^|]*)\|.*"
_VERSION = r"(\.\d+)?(\|.*)?$"


def read_transcript_table(source: Source | pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A transcript-to-gene table as text. It may lack a header, so any header stays as a row."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return source.reset_index().astype("str")
    text = only_file(source).text().splitlines()
    return pd.DataFrame(split(text, find_separator(text[:200])), dtype="str")


class TranscriptGenes:
    """Gives the rows of tables of transcripts their genes' names, from a table or from GENCODE's headers."""

    def __init__(self, table: pd.DataFrame | None) -> None:
        self.table = table
        self._ids, self._genes = pd.Index([]), pd.Index([])

    def by_gene(self, part: Samples) -> Samples:
        """The part with a gene on each row. A table of genes stays as it is."""
        ids = part.values.index
        if not ids.equals(self._ids):  # the files of one cohort share their transcripts
            self._ids, self._genes = ids, self._genes_of(ids, part.name)
        if self._genes.equals(ids):
            return part
        known = self._genes.notna()
        values = part.values[known].set_axis(self._genes[known])
        if part.scale:  # a quantifier's values are linear; other rows are summed once logs are undone
            values = values.groupby(level=0, sort=False).sum(min_count=1)
        notes = [f"Summed {count(known.sum(), 'transcript')} to their genes."]
        if not known.all():
            notes.append(
                f"Left out {count((~known).sum(), 'transcript')} with no gene: {listing(ids[~known], 3)}."
            )
        return replace(part, values=values, notes=(*part.notes, *notes))

    def _genes_of(self, ids: pd.Index, name: str) -> pd.Index:
        some = ids[:: max(1, len(ids) // 1000)]
        if self.table is not None and (genes := self._looked_up(ids)) is not None:
            return genes
        if share(some, _GENCODE_HEADER) > 0.5:
            return ids.str.replace(_GENCODE_HEADER, r"\1", regex=True)
        if share(some, _TRANSCRIPT) <= 0.5:
            return ids
        remedy = (
            "Give a table with each transcript and its gene as the transcripts (--transcripts)."
            if self.table is None
            else "The transcript-to-gene table lacks most of them. Give that of the same annotation."
        )
        raise InputError(f"{name} lists transcripts ({listing(ids[:3])}), and panels name genes. {remedy}")

    def _looked_up(self, ids: pd.Index) -> pd.Index | None:
        """The genes, if a column holds most of the identifiers and another has fewer distinct names."""
        assert self.table is not None
        bare = ids.str.replace(_VERSION, "", regex=True)
        cells = self.table.apply(lambda column: column.str.strip())
        keys = cells.apply(lambda column: column.str.replace(_VERSION, "", regex=True))
        held = keys.apply(lambda column: are_among(bare, pd.Index(column)).mean())
        if held.max() <= 0.5:
            return None
        key = held.idxmax()
        others = [it for it in cells if it != key and share(cells[it].dropna()[:1000], _TRANSCRIPT) < 0.5]
        named = [it for it in others if share(cells[it].dropna()[:1000], r"^\d+$") < 0.5] or others
        coded = [it for it in named if share(cells[it].dropna()[:1000], r"^ENS[A-Z]*G\d") > 0.5] or named
        if not coded or keys[key].nunique() < cells[coded[0]].nunique():
            return None  # these are the genes already
        genes = cells[coded[0]].set_axis(keys[key])
        return pd.Index(genes[~genes.index.duplicated() & (genes != "")].reindex(bare))
