"""A dashboard session without a browser, driven as a user would."""

import logging
import shlex

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from cellparts.core.io.bundle import BUNDLE
from cellparts.core.panels.store import save_panel

# Setting a widget from a test's own thread warns, into the output that the commands' tests read.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True


class Dashboard:
    def __init__(self, cli, folder):
        self.test = AppTest.from_file(str(BUNDLE / "app.py"), default_timeout=300)
        self.cli, self.folder = cli, folder

    def __getattr__(self, name):
        return getattr(self.test, name)

    def run(self):
        self.test.run()
        assert not self.test.exception, self.test.exception[0].message
        return self

    def visit(self, page):
        self.test.switch_page(f"pages/{page}.py")
        return self.run()

    def drop(self, files, picker=0):
        """Put {name: bytes or table}, or such pairs, in a picker. Commands find them under those names."""
        given = []
        for name, content in files.items() if isinstance(files, dict) else files:
            data = content.to_csv().encode() if isinstance(content, pd.DataFrame) else content
            (self.folder / name).write_bytes(data)
            given.append((name, data, "application/octet-stream"))
        box = self.test.file_uploader[picker]
        box.set_value(given if box.proto.multiple_files else given[0])
        return self.run()

    def press(self, label, within=None):
        next(button for button in self.test.button if button.label == label).click()
        return self.open(within) if within else self.run()

    def pick(self, key, value, within=None):
        """Set a widget. ``within`` is the key of the menu that holds it, which stays open."""
        if within:
            self.open(within)
        self.test.session_state[key] = value
        if within:
            self.open(within).session_state[within] = False
        return self.run()

    def open(self, key):
        """Open a section or a menu."""
        self.workspace.controls[key] = self.test.session_state[key] = True
        return self.run()

    def answer(self, choice):
        next(box for box in self.test.selectbox if box.label == "Your answer").set_value(choice)
        return self.run()

    @property
    def workspace(self):
        return self.test.session_state["workspace"]

    def computed(self, slot="results"):
        """The value that was last used from one slot of the cache."""
        return next(reversed(self.workspace.cache[slot].values()))

    @property
    def text(self):
        kinds = ("subheader", "markdown", "caption", "info", "success", "warning", "error")
        words = " ".join(block.value for kind in kinds for block in self.test.get(kind))
        return words.replace("\\", "").replace("\u2060", "")

    def run_commands(self):
        """Run the page's commands, with its files and panels at hand. Returns all that they print."""
        for name, panel in self.workspace.panels.items():
            save_panel(panel, self.folder / f"{name}.panel")
        printed = []
        for line in self.test.code[-1].value.splitlines():
            code, out, err = self.cli(*shlex.split(line)[1:])
            assert code == 0, f"{line}\n{err}"
            printed.append((out, err))
        return printed


@pytest.fixture
def new_app(cli, tmp_path, monkeypatch):
    """new_app() is another browser session."""
    monkeypatch.chdir(tmp_path)
    return lambda: Dashboard(cli, tmp_path)


@pytest.fixture
def app(new_app):
    return new_app()


@pytest.fixture
def cohort(blood_mixtures):
    """Twelve bloods and their sheet, as files to drop."""
    betas = blood_mixtures[0]
    sheet = pd.DataFrame(
        {
            "group": ["control"] * 6 + ["case"] * 6,
            "site": ["north", "north", "north", "north", "north", "south"] * 2,
            "age": [61, 48, 55, 70, 66, 52, 59, 73, 45, 68, 50, 64],
            "os_months": [5, 31, 12, 44, 8, 27, 19, 3, 36, 15, 22, 40],
            "os_event": [1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1],
        },
        betas.columns.rename("sample"),
    )
    return {"betas.csv": betas, "sheet.csv": sheet}
