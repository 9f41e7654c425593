import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.io import catalogue
from cellparts.core.io.catalogue import Entry, NotFetchedError, PublishedFile
from cellparts.core.io.home import home
from cellparts.core.model import CellpartsError

CONTENT = b"published bytes"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A mirror for a catalogue of one invented entry."""
    file = PublishedFile(
        name="toy.txt",
        path="owner/repo/toy.txt",
        sha256=hashlib.sha256(CONTENT).hexdigest(),
        size=len(CONTENT),
        licence="GPL-2",
    )
    toy = Entry(name="toy", kind="annotation", title="Toy", citation="Invented", files=(file,))
    monkeypatch.setattr(catalogue, "entries", lambda: {"toy": toy})
    (tmp_path / "owner/repo").mkdir(parents=True)
    (tmp_path / file.path).write_bytes(CONTENT)
    return tmp_path


@pytest.fixture(params=["folder", "file-url", "loopback"])
def served(request, folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        bases = {
            "folder": folder,
            "file-url": folder.as_uri(),
            "loopback": f"http://127.0.0.1:{server.server_port}/",
        }
        monkeypatch.setenv("CELLPARTS_MIRROR", str(bases[request.param]))
        yield folder / "owner/repo/toy.txt"
        server.shutdown()


def test_nothing_is_downloaded_until_asked_and_then_only_once(served):
    with pytest.raises(NotFetchedError, match=r"GPL-2.*cellparts panel fetch toy"):
        catalogue.fetched_files("toy")
    assert not list(home().iterdir())
    cellparts.fetch("Toy")
    served.unlink()
    cellparts.fetch("toy")
    assert catalogue.fetched_files("toy")[0].data == CONTENT


def test_a_wrong_file_is_not_kept(served):
    served.write_bytes(CONTENT + b"!")
    with pytest.raises(CellpartsError, match="SHA-256"):
        cellparts.fetch("toy")
    assert not list(home().iterdir())


def test_a_missing_file_names_the_mirror(served):
    served.unlink()
    with pytest.raises(CellpartsError, match=r"Cannot get .*toy\.txt.*CELLPARTS_MIRROR"):
        cellparts.fetch("toy")


def test_a_damaged_cache_is_not_used_and_can_be_fetched_again(served):
    cellparts.fetch("toy").files[0].cache.write_bytes(b"rot")
    assert not catalogue.entry("toy").fetched
    assert cellparts.fetch("toy").fetched


def test_loading_a_catalogue_panel_shows_its_licence_instead_of_downloading():
    with pytest.raises(NotFetchedError, match="GPL-2"):
        cellparts.load_panel("hepidish")


def test_each_catalogue_file_is_in_the_published_list(mirror):
    listed = pd.read_csv(mirror / "catalogue.csv").drop(columns="content")
    files = {file for entry in catalogue.entries().values() for file in entry.files}
    large = pd.read_csv(mirror / "large.csv").drop(columns="content")
    by_sha256 = {(f.path, f.sha256, f.size, f.licence) for f in files if f.sha256}
    assert by_sha256 <= set(listed.itertuples(index=False))
    assert {(f.path, f.git_blob, f.licence) for f in files if not f.sha256} <= set(
        large.itertuples(index=False)
    )


def test_each_panel_is_what_its_listing_promised(mirror):
    for name, row in cellparts.list_panels().query("origin == 'catalogue'").iterrows():
        if not all((mirror / file.path).exists() for file in catalogue.entry(name).files):
            continue
        cellparts.fetch(name)
        panel = cellparts.load_panel(name)
        assert (len(panel.features), panel.modality, panel.kind) == (row.features, row.modality, row.kind)
        if panel.kind == "profiles" and panel.modality == "methylation":
            assert panel.cell_types == row.cell_types
            assert all(map(panel.place, panel.cell_types))
            assert 0.9 < panel.centroids.max(axis=None) <= 1


def test_hepidish_reproduces_the_original_from_the_download_and_from_its_converted_copy(mirror, golden):
    cellparts.fetch("hepidish")
    expected = golden("hepidish_dummy/expected_rpc.csv")
    for _ in range(2):
        found = cellparts.deconvolve(golden("hepidish_dummy/mixture.csv.gz"), "hepidish", "rpc").fractions
        np.testing.assert_allclose(found[expected.columns], expected, atol=1e-6)


def test_the_examples_load(mirror):
    cellparts.fetch("carcinoma")
    cellparts.fetch("example-bloods")
    sizes = cellparts.load_reference("carcinoma").labels.value_counts()
    assert sizes.to_dict() == {"Tumour": 24, "Stroma": 7, "Immune": 6, "Epithelium": 2}
    assert cellparts.read_samples(catalogue.fetched_files("example-bloods")).values.shape == (500, 50)
