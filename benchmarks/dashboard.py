"""``python -m benchmarks.dashboard``: how long the dashboard's pages take, on simulated data.

A real server is driven over its own socket, as a browser drives it. The times are the server's CPU seconds
for a request, so they leave out the browser's drawing.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Common_pb2 import StringArray
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

import cellparts
from cellparts.core.io.bundle import BUNDLE
from pages.common.shell import SECTIONS

_EMPTY_PAGE = """
from pages.common.shell import page
with page("Empty", "Nothing but the frame."):
    pass
"""


class Tab:
    """One browser session, without the browser."""

    def __init__(self, connection: ClientConnection, port: int, server: psutil.Process) -> None:
        self.connection, self.port, self.server, self.session = connection, port, server, ""
        self.widgets: dict[str, str] = {}

    def request(self, page: str, *changed: WidgetState) -> float:
        """Ask for a page. Returns the CPU seconds until it has run to its end."""
        message = BackMsg()
        message.rerun_script.page_name = "" if page == "home" else page
        message.rerun_script.widget_states.widgets.extend(changed)
        start = _cpu_seconds(self.server)
        self.connection.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(self.connection.recv(decode=False))
            if reply.HasField("script_finished") and reply.script_finished == reply.FINISHED_SUCCESSFULLY:
                return _cpu_seconds(self.server) - start
            self.session = self.session or reply.new_session.initialize.session_id
            if kind := reply.delta.new_element.WhichOneof("type"):
                element = getattr(reply.delta.new_element, kind)
                if kind == "exception":
                    raise RuntimeError(element.message)
                if identity := getattr(element, "id", ""):
                    self.widgets[identity.split("-", 2)[2]] = identity
            elif identity := reply.delta.add_block.popover.id:
                self.widgets[identity.split("-", 2)[2]] = identity

    def drop(self, files: dict[str, bytes]) -> None:
        """Upload files into the Samples page's box."""
        self.request("samples")
        box = WidgetState(id=self.widgets["drop box 0"])
        for name, content in files.items():
            address = f"http://127.0.0.1:{self.port}/_stcore/upload_file/{self.session}/{name}"
            requests.put(address, files={"file": (name, content)}, timeout=60).raise_for_status()
            box.file_uploader_state_value.uploaded_file_info.add(file_id=name, name=name, size=len(content))
        self.request("samples", box)


@contextmanager
def fresh_server(checkout: Path, *, settled: bool = True, home: str = "") -> Iterator[Tab]:
    """A new server, and a session that opens as soon as it listens, or once it has ``settled``."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = [f"--server.port={port}", "--server.headless=true", "--server.enableXsrfProtection=false"]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", *flags]
    with tempfile.TemporaryDirectory() as empty:
        settings = {**os.environ, "CELLPARTS_HOME": home or empty, "PYTHONPATH": str(checkout)}
        server = subprocess.Popen(
            command, cwd=checkout, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.02)
            process = psutil.Process(server.pid)
            while settled and process.cpu_percent(0.5) > 2:
                pass
            with connect(f"ws://127.0.0.1:{port}/_stcore/stream", max_size=None, proxy=None) as connection:
                yield Tab(connection, port, process)
        finally:
            server.kill()
            server.wait()


def _cpu_seconds(process: psutil.Process) -> float:
    used = process.cpu_times()
    return used.user + used.system


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def first_visits() -> dict[str, float]:
    """Each page's first visit, each on a server of its own that has finished starting."""
    times = {}
    for page in (name for section in SECTIONS.values() for name in section):
        with fresh_server(BUNDLE) as tab:
            times[page] = tab.request(page)
    with fresh_server(BUNDLE, settled=False) as tab:
        times["home, at once"] = tab.request("home")
    return times


@contextmanager
def empty_page() -> Iterator[Tab]:
    """A server whose Composition page is nothing but the frame."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(BUNDLE / "pages", copy / "pages")
        shutil.copytree(BUNDLE / ".streamlit", copy / ".streamlit")
        shutil.copy(BUNDLE / "app.py", copy)
        (copy / "pages" / "composition.py").write_text(_EMPTY_PAGE)
        with fresh_server(copy) as tab:
            tab.request("composition")
            yield tab


def changes(samples: int = 500, repeats: int = 100) -> pd.DataFrame:
    """The mean time of each kind of change on Composition, beside that of an empty page's rerun.

    The two take turns, so that they meet the same load on the machine.
    """
    betas = cellparts.ovarian_pairs(samples, seed=1)[0].values
    columns = {"group": ["control", "case", "other"], "site": ["north", "south"]}
    sheet = pd.DataFrame(
        {name: np.resize(values, samples) for name, values in columns.items()}, betas.columns
    )
    with empty_page() as empty, fresh_server(BUNDLE) as tab:
        tab.drop(
            {"betas.parquet": betas.to_parquet(), "sheet.csv": sheet.rename_axis("sample").to_csv().encode()}
        )
        tab.request("composition")

        def timed(key: str, field: str, values: list[object], *held: WidgetState) -> np.ndarray:
            states = [WidgetState(id=tab.widgets[key], **{field: value}) for value in values]  # type: ignore[arg-type]
            turns = [
                (tab.request("composition", state, *held), empty.request("composition"))
                for state in islice(cycle(states), repeats)
            ]
            return np.mean(turns, axis=0)

        times = {"nothing": timed("group", "string_value", ["group"])}
        times["group"] = timed("group", "string_value", ["site", "group"])
        views = [{"data": [name]} for name in ("Immune subtypes", "All types", "Main types")]
        times["view"] = timed("view", "string_array_value", list(views))
        opened = WidgetState(id=tab.widgets["filter menu"], bool_value=True)
        tab.request("composition", opened)
        by_group = WidgetState(
            id=tab.widgets["filter columns"], string_array_value=StringArray(data=["group"])
        )
        tab.request("composition", opened, by_group)
        # More filters than the workspace remembers, so that each is applied afresh.
        kept = [{"data": names} for size in (1, 2, 3) for names in permutations(columns["group"], size)]
        times["filter"] = timed("keep group", "string_array_value", list(kept), opened, by_group)
    table = pd.DataFrame(times, ["seconds", "empty page"]).T
    return table.assign(ratio=table["seconds"] / table["empty page"])


if __name__ == "__main__":
    print(changes().round(3).to_string(), flush=True)
    print(pd.Series(first_visits()).round(2).to_string())
