"""The dashboard's entry: ``cellparts app``, or ``streamlit run app.py``."""

import streamlit as st

from cellparts.cli.app import serving
from pages.common import warm_up

if __name__ == "__main__":
    # Streamlit runs this file as a script each time that it draws a page.
    with warm_up.paused():
        from pages.common.shell import run_app

        run_app()
else:
    # It also imports the file once, so that `serving` is in force before the first connection.
    app = st.App(__file__, lifespan=serving)
    warm_up.start()
