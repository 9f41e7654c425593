"""Downloads from a server on loopback that redirects, stalls or breaks off."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import cellparts
from cellparts.core.io import catalogue
from cellparts.core.io.catalogue import Entry, PublishedFile
from cellparts.core.io.home import home
from cellparts.core.model import CellpartsError

CONTENT = b"hello world\n"
GIT_BLOB = "3b18e512dba79e4c8300dd08aeb37f8e728b8dad"  # what `git hash-object` gives for it


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        behaviour = self.path.split("/")[1]
        if behaviour == "silent":
            self.server.finished.wait(5)
            return
        redirects = {"moved": "/good/toy.txt", "circle": self.path}
        self.send_response(302 if behaviour in redirects else 503 if behaviour == "busy" else 200)
        if behaviour in redirects:
            self.send_header("Location", redirects[behaviour])
        body = {
            "cut": CONTENT[:5],
            "stalls": CONTENT[:5],
            "unannounced-cut": CONTENT[:5],
            "long": CONTENT * 99,
        }
        if "unannounced" not in behaviour and behaviour != "long":
            self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body.get(behaviour, CONTENT))
        if behaviour == "stalls":
            self.server.finished.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    file = PublishedFile(name="toy.txt", path="toy.txt", git_blob=GIT_BLOB, licence="MIT")
    toy = Entry(name="toy", kind="annotation", title="Toy", citation="Invented", files=(file,))
    monkeypatch.setattr(catalogue, "entries", lambda: {"toy": toy})
    monkeypatch.setattr(catalogue, "_BLOCK_BYTES", 4)
    monkeypatch.setattr(catalogue, "_LARGEST_BYTES", 40)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.finished = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"http://nurse:secret@127.0.0.1:{server.server_port}"
        yield lambda behaviour: monkeypatch.setenv("CELLPARTS_MIRROR", f"{base}/{behaviour}")
        server.finished.set()
        server.shutdown()


@pytest.mark.parametrize("behaviour", ["good", "moved", "unannounced"])
def test_a_file_known_by_its_git_blob_id_arrives(serve, behaviour):
    serve(behaviour)
    assert cellparts.fetch("toy").fetched
    assert catalogue.fetched_files("toy")[0].data == CONTENT


def test_progress_follows_the_bytes(serve):
    serve("good")
    shares = []
    cellparts.fetch("toy", progress=lambda done, _: shares.append(done))
    assert shares == pytest.approx([0, 1 / 3, 2 / 3, 1])


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("circle", "redirects without end"),
        ("busy", "answered 503"),
        ("silent", "did not answer within"),
        ("stalls", "broke off"),
        ("cut", "broke off"),
        ("unannounced-cut", "git blob id should be"),
    ],
)
def test_a_failed_download_names_its_cause_keeps_nothing_and_can_be_repeated(
    serve, monkeypatch, behaviour, cause
):
    serve(behaviour)
    with monkeypatch.context() as patch, pytest.raises(CellpartsError, match=cause) as failure:
        patch.setattr(catalogue, "_TIMEOUT_SECONDS", 0.5 if behaviour in ("silent", "stalls") else 20)
        cellparts.fetch("toy")
    assert "secret" not in str(failure.value)
    assert not list(home().iterdir())
    serve("good")
    assert cellparts.fetch("toy").fetched


def test_a_reply_longer_than_any_published_file_is_cut_off(serve):
    serve("long")
    steps = []
    with pytest.raises(CellpartsError, match="not the published file"):
        cellparts.fetch("toy", progress=lambda *step: steps.append(step))
    assert len(steps) == 1 + 40 // 4
