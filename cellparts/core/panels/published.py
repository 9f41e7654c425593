"""The catalogue's files as panels, references and annotation. Each must have been fetched."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from ..io.archive import Packer, opened
from ..io.formats.r_data import read_r_objects
from ..io.samples import read_samples
from ..io.upload import Upload
from ..model import InputError, Panel, Provenance, Reference, Stage
from .catalogue import entry, fetched_files
from .home import home, write_at_home

_CARCINOMA_TYPES = {"cancer_ep": "Tumour", "normal_ep": "Epithelium", "stromal": "Stroma", "immune": "Immune"}


def published_panel(name: str) -> Panel:
    """A catalogue panel, with its values exactly as published, as betas."""
    listed, (first, *second) = entry(name), fetched_files(name)
    provenance = Provenance(source=listed.source, licence=listed.licence, citation=listed.citation)
    if name == "xcell":
        from .rna import xcell_panel

        return replace(
            xcell_panel(read_r_objects(first)), name=name, title=listed.title, provenance=provenance
        )
    known = {key: value for key, value in listed.panel.items() if key not in ("cell_types", "features")}
    panel = Panel(name=name, title=listed.title, centroids=_table(first), provenance=provenance, **known)
    if second:
        subtypes = replace(panel, name=f"{name} (immune stage)", centroids=_table(second[0]))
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
    """A file's one table. R files are slow to parse, so a converted copy is kept beside the download."""
    if not file.name.endswith(".rda"):
        return read_samples(file).values.rename_axis(index=None, columns=None)
    copy = home() / "cache" / f"{file.digest}.table"
    with suppress(InputError), opened(copy, copy.name, "table", 1) as archive:
        return archive.table(archive.description["table"])
    (found,) = read_r_objects(file).values()
    table = pd.DataFrame(found).rename(index=str, columns=str).rename_axis(index=None, columns=None)
    table = table.astype(float if all(map(pd.api.types.is_numeric_dtype, table.dtypes)) else str)
    packer = Packer()
    with suppress(InputError):
        write_at_home(copy, packer.close("table", 1, {"table": packer.table(table)}))
    return table
