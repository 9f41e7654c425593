"""Gene sets in the GMT format: on each line a name, a description, then the genes."""

import csv

from ...model import InputError
from ..files import open_file
from ..upload import Source


def read_gmt(source: Source) -> dict[str, list[str]]:
    """Genes by set name. Cells are split at tabs or, as a spreadsheet saves them, commas or semicolons."""
    file = open_file(source)
    text = file.text()
    separator = "\t" if "\t" in text else max(",;", key=text.count)
    sets: dict[str, list[str]] = {}
    try:
        for cells in csv.reader(text.splitlines(), delimiter=separator):
            # Enrichr's libraries put a weight after each gene: "TP53,1.0".
            genes = [gene for cell in cells[2:] if (gene := cell.partition(",")[0].strip())]
            if not genes or (name := cells[0].strip()).startswith("#"):
                continue
            genes = list(dict.fromkeys(genes))
            if set(sets.setdefault(name, genes)) != set(genes):
                raise InputError(f"{file.name} has two different sets called '{name}'. Rename one.")
    except csv.Error as error:
        raise InputError(f"{file.name} cannot be read as a GMT file: {error}.") from error
    if not sets:
        raise InputError(
            f"{file.name} holds no gene set. Each line of a GMT file has a name, a description and then "
            "the genes, separated by tabs."
        )
    return sets
