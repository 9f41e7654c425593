"""The step before anything from the catalogue is used: its licence, and a button to download it."""

import streamlit as st

from cellparts.core.io import catalogue

from .widgets import errors_shown, plain, progress_bar


def fetched(name: str, *, key: str = "") -> bool:
    """Whether a catalogue entry can be used. Until it can, this draws its terms and a download button."""
    entry = catalogue.entry(name)
    if entry.fetched:
        return True
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{plain(entry.title)}**  \n{plain(f'One download: {entry.terms}.')}", width="stretch"
            )
            asked = st.button(
                "Download", key=f"fetch {key} {name}", type="primary", icon=":material/download:"
            )
        st.caption(
            plain(
                f"Fetched from {catalogue.download_base()} and checked by SHA-256. None of your data is sent."
            )
        )
        if asked:
            with errors_shown():
                with progress_bar("Downloading") as progress:
                    catalogue.fetch(name, progress=progress)
                st.rerun()
    return False
