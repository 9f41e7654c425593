"""InstaPrism's single-cell references (Hu and Chikina 2024) as panels."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..io.catalogue import Entry
from ..io.formats.r_data import read_r_objects
from ..io.gene_tables import gene_tables
from ..io.home import converted
from ..io.upload import Upload
from ..model import InputError, Panel
from ..prepare.genes import standardise_genes
from .published import listed_panel
from .rna_tables import CellStates

_TYPE_THEN_STATE = "\t"


def reference_panel(listed: Entry, files: Sequence[Upload]) -> Panel:
    """A reference with its authors' type names. A type's centroid is the mean of its states, per million."""
    reference = read_states(files[0])
    centroids = 1e6 * reference.states.T.groupby(reference.types, sort=False).mean().T
    panel = listed_panel(listed, centroids.rename_axis(columns=None))
    return replace(panel, platform=None).with_tables(reference)


def read_states(file: Upload, *, published_names: bool = False) -> CellStates:
    """The states of a ``refPhi`` file, under current gene symbols unless ``published_names``."""
    table = _published_states(file) if published_names else converted(file, _renamed_states)
    types, states = zip(*(label.split(_TYPE_THEN_STATE) for label in table), strict=True)
    return CellStates(
        states=table.set_axis(list(states), axis=1),
        state_types=pd.DataFrame({"cell_type": types}, list(states)),
    )


def _renamed_states(file: Upload) -> pd.DataFrame:
    return standardise_genes(_published_states(file), gene_tables())[0]


def _published_states(file: Upload) -> pd.DataFrame:
    """Genes × states. Each column's label also holds its type, so that one table can be cached."""
    (reference,) = read_r_objects(file).values()
    try:
        slots = vars(reference)
        states = slots["phi.cs"].to_pandas().rename(index=str, columns=str)
        labels = {
            str(state): f"{cell_type}{_TYPE_THEN_STATE}{state}"
            for cell_type, members in slots["map"].items()
            for state in members
        }
        return states[list(labels)].rename(columns=labels).rename_axis(index=None, columns=None)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{file.name} is not laid out as an InstaPrism reference: it should hold a matrix 'phi.cs' "
            "of genes × cell states, and a list 'map' of each type's states."
        ) from error
