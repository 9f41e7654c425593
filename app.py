"""The dashboard's entry: ``cellparts app``, or ``streamlit run app.py``."""

import streamlit as st

from cellparts.cli.app import serving
from pages.common import warm_up


def draw() -> None:
    """Draw the page that is asked for."""
    with warm_up.paused():
        from pages.common.shell import run_app

        run_app()


if __name__ == "__main__":  # Streamlit's AppTest runs this file as a script
    draw()
else:
    # Given a function, Streamlit ignores the pages/ folder, so that a deep link goes through `draw` too.
    app = st.App(draw, lifespan=serving)
    warm_up.start()
