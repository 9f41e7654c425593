"""Every example in the manual runs, in order, in an empty folder beside the sample data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import api_reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- [\w ]+ -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def examples(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for skipped, kind, code in found if kind in ("python", "bash") and not skipped]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr


def test_the_tutorial_reaches_its_finding_on_the_real_cohort(shared, mirror, tmp_path, monkeypatch):
    shutil.copytree(shared / "data/methylation/tumours_kidney", tmp_path / "kidney")
    (tmp_path / "kidney").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    script = "".join(code for mark, _, code in blocks if "kidney" in mark)
    done = subprocess.run(
        ["bash", "-e", "-c", script], cwd=tmp_path / "kidney", capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    (finding,) = (code for _, _, code in blocks if code.startswith("Compared"))
    assert finding in done.stderr


def test_the_api_reference_is_what_the_docstrings_give():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.reference(), (
        "run: python scripts/api_reference.py"
    )


def test_links_between_pages_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http|#|…)([^)#]+)", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
