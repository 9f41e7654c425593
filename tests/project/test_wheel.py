"""The built wheel works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_one_package_with_the_dashboard_and_its_data(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"cellparts"}
    bundle = site / "cellparts/bundle"
    assert (bundle / ".streamlit/config.toml").is_file()
    code = f"""
import cellparts, sys
from streamlit.testing.v1 import AppTest
assert cellparts.__file__.startswith({str(site)!r})
sys.path.insert(0, {str(bundle)!r})
app = AppTest.from_file({str(bundle / "app.py")!r}, default_timeout=300).run()
assert app.get("plotly_chart") and not app.exception
panel = cellparts.load_panel("blood-450k")
assert b"Methods" in cellparts.html_report(cellparts.deconvolve(panel.centroids, panel))
"""
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}, check=True
    )


def test_sample_data_stays_under_20_mb():
    assert sum(path.stat().st_size for path in (ROOT / "sample_data").rglob("*")) < 20e6
