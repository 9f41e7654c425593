"""The catalogue's files as panels, references and annotation. Each must have been fetched."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import pandas as pd

from ..io.catalogue import Entry, entry, fetched_files
from ..io.formats.r_data import read_r_objects
from ..io.home import converted
from ..io.samples import read_samples
from ..io.upload import Upload
from ..model import Panel, Provenance, Reference, Stage

_CARCINOMA_TYPES = {"cancer_ep": "Tumour", "normal_ep": "Epithelium", "stromal": "Stroma", "immune": "Immune"}


def published_panel(name: str) -> Panel:
    """A catalogue panel, made by its entry's loader, under the entry's name, title and terms."""
    listed, files = entry(name), fetched_files(name)
    module, function = listed.loader.rsplit(".", 1)
    panel: Panel = getattr(import_module(f".{module}", __package__), function)(listed, files)
    terms = replace(panel.provenance, source=listed.source, licence=listed.licence, citation=listed.citation)
    return replace(panel, name=listed.name, title=listed.title, provenance=terms)


def listed_panel(listed: Entry, centroids: pd.DataFrame) -> Panel:
    """For loaders: a panel of these profiles, with the modality, tissue and so on that its entry lists."""
    known = {key: value for key, value in listed.panel.items() if key not in ("cell_types", "features")}
    provenance = Provenance(source=listed.source, licence=listed.licence, citation=listed.citation)
    return Panel(name=listed.name, title=listed.title, centroids=centroids, provenance=provenance, **known)


def signature_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """A table of betas exactly as published. A second file splits the first's immune column."""
    first, *second = files
    panel = listed_panel(listed, _table(first))
    if second:
        subtypes = replace(panel, name=f"{listed.name} (immune stage)", centroids=_table(second[0]))
        panel = replace(panel, second=Stage("IC", subtypes))
    return panel


def carcinoma_reference() -> Reference:
    """39 real profiles of breast cancer lines, epithelium, stroma and immune cells."""
    files = fetched_files("carcinoma")
    values, classes = _table(files[0]), _table(files[1]).iloc[:, 0]
    labels = [_CARCINOMA_TYPES[label] for label in classes]
    return Reference(
        values=values,
        modality="methylation",
        sheet=pd.DataFrame({"cell_type": labels, "source": entry("carcinoma").citation}, values.columns),
        name="carcinoma",
        tissue="breast",
        digests={file.name: file.digest for file in files},
    )


def probe_genes() -> pd.Series:
    """Gene symbol by 450K probe. A probe of several genes is repeated."""
    (file,) = fetched_files("probe-genes")
    table = _table(file)
    probes = table["ILMNID"].str.replace("_", ".").rename("probe")  # the file spells ch.1.23F as ch_1_23F
    return table["GENESYMBOL"].rename("gene").set_axis(probes)


def _table(file: Upload) -> pd.DataFrame:
    if file.name.endswith(".rda"):
        return converted(file, _only_table)
    return read_samples(file).values.rename_axis(index=None, columns=None)


def _only_table(file: Upload) -> pd.DataFrame:
    (found,) = read_r_objects(file).values()
    table = pd.DataFrame(found).rename(index=str, columns=str).rename_axis(index=None, columns=None)
    return table.astype(float if all(map(pd.api.types.is_numeric_dtype, table.dtypes)) else str)
