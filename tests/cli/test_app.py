"""The server asks no outside service for this machine's address. Nothing here opens a connection."""

import asyncio
import queue
import runpy

import pytest
from streamlit import config, net_util
from streamlit.web.server.app_discovery import discover_asgi_app
from streamlit.web.server.server_util import is_url_from_allowed_origins

from cellparts.core.io.bundle import BUNDLE


@pytest.mark.parametrize("headless", [True, False])
def test_another_sites_handshake_causes_no_look_up(monkeypatch, headless):
    asked, opened, setting = [], queue.Queue(), config.get_option
    monkeypatch.setattr(net_util, "get_external_ip", lambda: asked.append("external"))
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: asked.append("internal"))
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(
        "streamlit.get_option", lambda key: headless if key == "server.headless" else setting(key)
    )
    monkeypatch.setattr("streamlit.App", lambda script, lifespan: lifespan)
    assert not is_url_from_allowed_origins("http://other.invalid")
    assert asked == ["internal", "external"]  # as Streamlit comes

    async def serve():
        async with runpy.run_path(BUNDLE / "app.py", run_name="app")["app"](None):
            assert not is_url_from_allowed_origins("http://other.invalid")

    asyncio.run(serve())
    assert len(asked) == 2
    assert opened.empty() if headless else opened.get(timeout=60) == "http://127.0.0.1:8501"


def test_plain_streamlit_run_imports_the_entry_before_it_serves():
    assert discover_asgi_app(BUNDLE / "app.py").import_string == "app:app"
