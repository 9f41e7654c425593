"""Users' text on a page, where it stays text."""

import re
from collections.abc import Iterable

import streamlit as st


def plain(text: object) -> str:
    """Users' text for any place where Streamlit reads Markdown: labels, alerts, captions, options.

    An invisible word joiner after ``:``, ``@`` and ``www`` stops emoji, icons and automatic links,
    which Streamlit looks for after it has undone the backslashes.
    """
    escaped = re.sub(r"([\\`*_{}\[\]()<>#+\-.!|~$&=])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(:(?! )|@|www)", "\\1\u2060", escaped, flags=re.IGNORECASE)


def show_notes(notes: Iterable[str]) -> None:
    """Notes as a list."""
    st.markdown("\n".join(f"- {plain(note)}" for note in dict.fromkeys(notes)))
