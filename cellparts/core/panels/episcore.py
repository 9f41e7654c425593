"""EpiSCORE's references (Zhu et al. 2022) as panels: imputed promoter methylation for solid tissues."""

from collections.abc import Sequence

import pandas as pd

from ..io.catalogue import Entry, entry, fetched_files
from ..io.formats.r_data import read_r_objects
from ..io.home import converted
from ..io.upload import Upload
from ..model import InputError, Panel
from ..model.panel_tables import PanelTables
from .published import listed_panel

_EPIC_PROBES = "episcore-epic-probes"
_TSS200, _FIRST_EXON = 2, 4


class Promoters(PanelTables):
    """The genes behind a panel's probes. Every probe of a gene has that gene's row in the centroids.

    Attributes:
        promoters: by probe, its ``gene`` (an Entrez id), that gene's ``weight``, and whether it is
            ``upstream``: within 200 bases before the start of transcription, and not in the first exon.
    """

    described_as = "promoter weights"
    promoters: pd.DataFrame


def reference_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """A tissue's reference on the 450K probes, and on EPIC's further ones if those have been fetched."""
    reference, annotation = files
    genes = converted(reference, _weighted_reference).dropna()
    further = fetched_files(_EPIC_PROBES) if entry(_EPIC_PROBES).fetched else []
    probes = pd.concat([converted(file, _promoter_probes) for file in [annotation, *further]])
    probes = probes[probes["gene"].isin(genes.index)]
    probes = probes[~probes.index.duplicated()]
    rows = genes.loc[probes["gene"]].set_axis(probes.index)
    promoters = Promoters(promoters=probes.assign(weight=rows["weight"]))
    return listed_panel(listed, rows.drop(columns="weight")).with_tables(promoters)


def _weighted_reference(file: Upload) -> pd.DataFrame:
    (table,) = (table for table in read_r_objects(file).values() if table.columns[-1] == "weight")
    return table.rename(index=str, columns=str)


def _promoter_probes(file: Upload) -> pd.DataFrame:
    try:
        (fields,) = read_r_objects(file).values()
        table = pd.DataFrame(
            {name: pd.Series(fields[name]).to_numpy() for name in ("probeID", "EID", "GeneGroup")}
        )
        table = table[table["GeneGroup"].isin([_TSS200, _FIRST_EXON]) & table["EID"].notna()]
        genes = table["EID"].astype(float).astype(int).astype(str)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{file.name} is not laid out as EpiSCORE's probe annotation: it should hold one list of "
            "probeID, EID and GeneGroup."
        ) from error
    probes = table["probeID"].astype(str).str.replace(r"_[TB][CO]\d+$", "", regex=True)  # EPICv2's suffix
    return pd.DataFrame({"gene": genes, "upstream": table["GeneGroup"] == _TSS200}).set_axis(
        probes.rename(None)
    )
