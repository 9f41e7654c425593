"""``cellparts app``: the dashboard, on this machine only."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import typer

from ..core.io.bundle import BUNDLE


def run(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free one.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser window.")] = True,
) -> None:
    """Open the dashboard. It listens on 127.0.0.1 and sends no usage statistics."""
    from streamlit.web.cli import main as streamlit

    # Flags outrank every Streamlit settings file and environment variable.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    streamlit(["run", str(BUNDLE / "app.py"), *flags], prog_name="cellparts app")


@asynccontextmanager
async def serving(_app: object) -> AsyncIterator[None]:
    """Start the server without its look-ups of this machine's addresses, and open the browser.

    When another site's page tries to connect, Streamlit asks an outside service for this machine's
    address to compare it with that site's. It has no setting against this, so the functions are replaced.
    """
    from streamlit import get_option, net_util

    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    if not get_option("server.headless"):
        address = f"http://127.0.0.1:{get_option('server.port')}"
        # On a thread, as some browsers return only when they are closed.
        opening = threading.Timer(0.2, webbrowser.open, [address])
        opening.daemon = True
        opening.start()
    yield
