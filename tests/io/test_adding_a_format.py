import io

import pandas as pd

import cellparts
from cellparts.core.io.formats import known
from cellparts.core.io.raw_table import FrameTable
from cellparts.core.io.recognise import recognise
from cellparts.core.io.upload import Upload


def test_one_more_listed_format_is_read_converted_and_recognised(monkeypatch):
    def tables(file):
        return {"": lambda: FrameTable(pd.read_json(io.StringIO(file.text())))}

    json = known.Format(lambda file: file.head.startswith(b"{"), tables)
    monkeypatch.setattr(known, "FORMATS", (json, *known.FORMATS))
    panel = cellparts.load_panel("blood-450k")
    betas = panel.centroids.set_axis(list("uvwxyz"), axis=1)
    file = Upload("percent.json", (100 * betas).to_json().encode())

    pd.testing.assert_frame_equal(cellparts.read_samples(file).values, betas, check_names=False)
    assert recognise(file).kind == "matrix"
    signature = Upload("signature.json", panel.centroids.to_json().encode())
    assert cellparts.load_panel(signature).cell_types == panel.cell_types
