"""A workspace outlasts a reload: it waits in the server's memory, under a key that only its tab holds.

The key is random, lives in the tab's session storage, and changes with every reload. It is never in the
address, in a cookie or on disk.
"""

import gc
import secrets
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from .workspace import Workspace, workspace

KEPT_SECONDS = 3600
"""How long a workspace waits after its tab has gone."""

_SCRIPT = "\n".join(
    Path(__file__).with_name(name).read_text("utf-8") for name in ("save_figure.js", "browser_tab.js")
)


@dataclass
class _Held:
    workspace: Workspace
    session: str
    last_seen: float


class Store:
    """Workspaces by key."""

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}
        self._lock = threading.Lock()

    def hold(self, key: str, work: Workspace, session: str) -> None:
        """Keep a session's workspace under its key."""
        with self._lock:
            self._held[key] = _Held(work, session, time.monotonic())

    def claim(self, key: str) -> Workspace | None:
        """The workspace under a key. A duplicate of a tab that is still open gets a copy."""
        with self._lock:
            if (held := self._held.get(key)) is None:
                return None
            return held.workspace.copy() if _is_open(held.session) else self._held.pop(key).workspace

    def expire(self, now: float) -> None:
        """Drop the workspaces whose tabs have been gone too long."""
        with self._lock:
            for key, held in list(self._held.items()):
                if _is_open(held.session):
                    held.last_seen = now
                elif now - held.last_seen > KEPT_SECONDS:
                    del self._held[key]


def _is_open(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


@st.cache_resource(show_spinner=False)
def _store() -> Store:
    store = Store()

    def keep_expiring() -> None:
        while True:
            time.sleep(60)
            store.expire(time.monotonic())

    threading.Thread(target=keep_expiring, daemon=True).start()
    return store


def connect() -> bool:
    """Give this session its tab's workspace. False until the tab has said which key it held before."""
    context = get_script_run_ctx()
    if context is None or not st.context.url:  # no browser, as in tests
        return True
    key = st.session_state.setdefault("tab key", secrets.token_urlsafe(32))
    known = "workspace" in st.session_state
    script = st.components.v2.component("browser_tab", js=_SCRIPT)
    reply = script(key="tab", data={"key": key, "known": known}, on_held_change=lambda: None)
    if not known:
        if (earlier_key := reply.get("held")) is None:
            return False
        st.session_state["workspace"] = _store().claim(str(earlier_key)) or Workspace()
        _store().hold(key, workspace(), context.session_id)
        st.rerun()  # so that the tab stores its new key at once
    _store().hold(key, workspace(), context.session_id)
    return True


def clear() -> None:
    """Forget everything that this tab has uploaded, made and chosen."""
    st.session_state["workspace"] = Workspace()
    if (context := get_script_run_ctx()) and "tab key" in st.session_state:
        _store().hold(st.session_state["tab key"], workspace(), context.session_id)
    gc.collect()
