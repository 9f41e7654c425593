"""DTD and transfer on real data: ``python -m benchmarks.accuracy_train``."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import cellparts
from cellparts.core.io.fractions import read_fractions
from cellparts.core.model import InputError

from .data import NOT_SORTED, cell_labels, reference, values_file


def dtd_held_out() -> Iterator[dict[str, object]]:
    for name in ("sc_pbmc_donors", "sc_lung_tumour"):
        model = cellparts.train_dtd(values_file(f"rna/{name}"), cell_labels(f"rna/{name}"), single_cells=True)
        yield {"set": name, "on": model.provenance.settings["tested_on"], **model.tables["accuracy"].mean()}
    for name, unwanted in (("cells_carcinoma", ()), ("cells_blood", NOT_SORTED)):
        model = _methylation_model(name, unwanted)
        yield {"set": name, "on": model.provenance.settings["tested_on"], **model.tables["accuracy"].mean()}


def _methylation_model(name: str, unwanted: tuple[str, ...]) -> cellparts.Panel:
    return cellparts.train_dtd(reference(f"methylation/{name}"), leave_out=unwanted)


def dtd_on_measured_truth() -> Iterator[dict[str, object]]:
    cells = cellparts.train_dtd("pbmc")
    for name, model in (
        ("methylation/mix_blood", _methylation_model("cells_blood", NOT_SORTED)),
        ("rna/bulk_pbmc_hoek", cells),
        ("rna/bulk_pbmc_finotello", cells),
    ):
        file = values_file(name)
        for method in ("nnls", "dtd"):
            found = cellparts.score(cellparts.deconvolve(file, model, method), file.with_name("truth.csv"))
            yield {"set": file.parent.name, "method": method, **found.overall[["pearson", "rmse"]]}


def transfer_mechanics() -> Iterator[dict[str, object]]:
    """There is no panel for these CpGs, so the "types" are the mean profiles of the set's three clusters."""
    folder = values_file("rna/paired_breast").parent
    betas = cellparts.read_samples(folder / "methylation.csv.gz", sheet=folder / "samples.csv")
    features = cellparts.read_samples(folder / "expression.csv.gz", modality="other")
    names = betas.values.columns
    tested, trained = names[::4], names.delete(slice(None, None, 4))
    centroids = betas.values[trained].T.groupby(betas.sheet["group"]).mean().T
    shares = cellparts.deconvolve(betas, centroids, "nnls").fractions

    def train(fractions: pd.DataFrame) -> cellparts.Panel:
        stated = read_fractions(fractions, unit="shares")  # nnls leaves their total free
        return cellparts.train_transfer(features.take(trained), fractions=stated)

    model = train(shares)
    result = cellparts.deconvolve(features.take(tested), model)
    yield {
        "pairs": "right",
        "out-of-sample r": model.tables["accuracy"]["r"].mean(),
        "held-out r": result.fractions.corrwith(shares).mean(),
        "held-out verdicts": result.diagnostics["verdict"].value_counts().to_dict(),
    }
    shuffled = shares.set_axis(np.random.default_rng(0).permutation(names))
    try:
        train(shuffled)
        yield {"pairs": "shuffled: NOT refused"}
    except InputError as error:
        yield {"pairs": f"shuffled: {str(error).partition(':')[0]}"}


if __name__ == "__main__":
    for rows in (transfer_mechanics, dtd_held_out, dtd_on_measured_truth):
        print(pd.DataFrame(rows()).round(3).to_string(index=False), end="\n\n")
