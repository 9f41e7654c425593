"""File pickers. Streamlit's own forget their files, so these hand them to the workspace and start afresh."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cellparts.core.io.upload import Upload

from .text import plain
from .workspace import workspace

_MOST_LISTED = 6


def file_picker(
    label: str, key: str, take: Callable[[list[Upload]], None], *, many: bool, help: str | None = None
) -> None:
    """A picker that passes whatever is dropped on it to ``take``, and is then empty again."""
    rounds = st.session_state.setdefault("picker rounds", {})
    widget = f"{key} {rounds.get(key, 0)}"

    def hand_over() -> None:
        picked = st.session_state[widget] or []
        rounds[key] = rounds.get(key, 0) + 1
        files = picked if isinstance(picked, list) else [picked]
        uploads = [Upload(file.name, file.getvalue()) for file in files]
        context: Any = get_script_run_ctx()
        for file in files:  # or Streamlit would hold them after the user has removed them
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
        take(uploads)

    st.file_uploader(label, accept_multiple_files=many, key=widget, on_change=hand_over, help=help)


def upload(label: str, key: str, *, many: bool = True, help: str | None = None) -> tuple[Upload, ...]:
    """A picker with a list of its files. With ``many`` a new file joins them; otherwise it replaces."""
    held = workspace().uploads

    def take(files: list[Upload]) -> None:
        before = held.get(key, ()) if many else ()
        held[key] = (*before, *distinct(files, before))

    def remove(files: Iterable[Upload]) -> None:
        held[key] = tuple(file for file in held[key] if file not in files)

    with st.container(gap="xxsmall"):
        file_picker(label, key, take, many=many, help=help)
        files = held.get(key, ())
        for row in [files] if len(files) > _MOST_LISTED else [(file,) for file in files]:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(plain(row[0].name) + (f" and {len(row) - 1:,} more" if row[1:] else ""))
                st.button(
                    "Remove", f"remove {key} {row[0].name}", on_click=remove, args=(row,), type="tertiary"
                )
    return files


def upload_one(label: str, key: str, *, help: str | None = None) -> Upload | None:
    """A picker for a single file, which a new one replaces."""
    return next(iter(upload(label, key, many=False, help=help)), None)


def distinct(files: Iterable[Upload], held: Iterable[Upload] = ()) -> list[Upload]:
    """The files that are new. One with another's name but its own content becomes "name (2).csv"."""
    digests = {file.name: file.digest for file in held}
    new = []
    for file in files:
        name, number = file.name, 1
        while digests.get(name, file.digest) != file.digest:
            number += 1
            name = re.sub(r"(?=\.)|$", f" ({number})", file.name, count=1)
        if name not in digests:
            digests[name] = file.digest
            new.append(file if name == file.name else Upload(name, file.data))
    return new
