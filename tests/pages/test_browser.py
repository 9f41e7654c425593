"""The dashboard in a real browser, against a real server on loopback."""

import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import cellparts
from cellparts.core.io.bundle import BUNDLE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=120_000)

BIN = Path(sys.executable).parent
LAUNCHERS = {
    "cellparts": [BIN / "cellparts", "app", "--no-browser", "--port"],
    "streamlit": [BIN / "streamlit", "run", BUNDLE / "app.py", "--server.headless=true", "--server.port"],
}


@contextmanager
def dashboard(folder, launcher="cellparts"):
    """Yields a function that opens a page in a new browser session. No request may leave the server."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server = subprocess.Popen([*LAUNCHERS[launcher], str(port)], cwd=folder, env=os.environ)
    address, elsewhere = f"http://127.0.0.1:{port}", []
    try:
        while not (
            listening := [
                it.laddr for it in psutil.Process(server.pid).net_connections() if it.status == "LISTEN"
            ]
        ):
            assert server.poll() is None
            time.sleep(0.1)
        assert listening == [("127.0.0.1", port)]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)

            def block(route):
                elsewhere.append(route.request.url)
                route.abort()

            def visit(path):
                page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
                page.set_default_timeout(120_000)
                page.route(lambda url: not url.startswith(address), block)
                page.goto(f"{address}/{path}")
                return page

            yield visit
        assert elsewhere == []
    finally:
        server.kill()
        server.wait()


def settle(page):
    page.wait_for_timeout(400)
    page.wait_for_selector("[data-test-script-state=notRunning]")
    expect(page.get_by_test_id("stException")).to_have_count(0)


def open_page(page, name):
    settle(page)
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
    settle(page)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return Path(download.value.path())


def test_work_outlasts_a_reload_and_leaves_only_by_download(tmp_path, blood_mixtures):
    hostile = [
        "![x](http://127.0.0.1:9/x.png)",
        "<img src=http://127.0.0.1:9/y>",
        ":red[z] :material/home: $a$",
    ]
    betas = blood_mixtures[0].rename(columns=dict(zip(blood_mixtures[0], hostile, strict=False)))
    betas.to_csv(tmp_path / "secret-cohort.csv")
    pd.DataFrame({"id": betas.columns, "group": hostile * 4}).to_excel(tmp_path / "sheet.xlsx", index=False)
    expected = cellparts.deconvolve(tmp_path / "secret-cohort.csv", "blood-450k")

    with dashboard(tmp_path) as visit:
        page = visit("samples")
        page.locator("input[type=file]").set_input_files(
            [tmp_path / "secret-cohort.csv", tmp_path / "sheet.xlsx"]
        )
        expect(page.get_by_role("heading", name="secret-cohort")).to_be_visible()
        open_page(page, "Composition")
        first_key = page.evaluate("sessionStorage.cellparts")
        page.reload()
        for name in hostile:
            expect(page.locator(".x2tick").get_by_text(name.split()[0]).first).to_be_visible()
        assert page.evaluate("sessionStorage.cellparts") != first_key and "?" not in page.url

        assert 'width="180mm"' in downloaded(page, "SVG").read_text()
        assert struct.unpack(">I", downloaded(page, "PNG").read_bytes()[16:20]) == (2126,)
        page.get_by_role("button", name="Export").click()
        fractions = pd.read_csv(downloaded(page, "Fractions (CSV)"), index_col=0)
        np.testing.assert_allclose(fractions, expected.fractions, atol=1e-15)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Save the analysis").click()
        assert cellparts.open_analysis(downloaded(page, "Save this analysis")).files["sheet"] == [
            "sheet.xlsx"
        ]
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        open_page(page, "Patient")
        assert b"secret-cohort" not in downloaded(page, "Report to print").read_bytes()

        stranger = visit("composition")
        expect(stranger.get_by_text("not patients")).to_be_visible()
        assert "secret-cohort" not in stranger.content()

        page.get_by_role("button", name="Clear everything").click()
        page.get_by_role("button", name="Clear", exact=True).click()
        expect(page.get_by_text("not patients")).to_be_visible()
        page.reload()
        expect(page.get_by_text("not patients")).to_be_visible()


def test_a_deep_link_and_the_tour_work_under_plain_streamlit_from_any_folder(tmp_path):
    with dashboard(tmp_path, "streamlit") as visit:
        page = visit("patient")
        expect(page.get_by_text("Estimated make-up")).to_be_visible()
        page.get_by_test_id("stSidebarNav").get_by_role("link", name="Home").click()
        page.get_by_role("button", name="five-minute tour").click()
        for step in range(1, 7):
            expect(page.get_by_text(f"{step} of 6")).to_be_visible()
            settle(page)
            page.get_by_role("button", name="Next" if step < 6 else "End tour").click()
        expect(page.get_by_role("button", name="five-minute tour")).to_be_visible()


def choose(page, label, entry):
    menu = page.get_by_role("combobox", name=re.compile(f"{label}$"))
    settle(page)
    menu.scroll_into_view_if_needed()
    settle(page)  # an open menu closes if the page is still scrolling
    menu.click()
    page.get_by_role("option", name=entry).click()
    settle(page)


def test_survival_is_counted_between_the_dates_that_the_user_picks(tmp_path, cohort):
    months = cohort["sheet.csv"]["os_months"]
    first = pd.Timestamp("2015-01-20") + pd.to_timedelta(np.arange(12) * 40, "D")
    sheet = cohort["sheet.csv"][["os_event"]].assign(
        diagnosis_date=first,
        surgery_date=first + pd.to_timedelta(np.arange(12) * 7, "D"),
        os_date=first + pd.to_timedelta(months.to_numpy() * 30 + 100, "D"),
        stay=months,
    )
    files = [tmp_path / "betas.csv", tmp_path / "sheet.csv"]
    cohort["betas.csv"].to_csv(files[0])
    sheet.to_csv(files[1])

    def shows(page, flags):
        expect(page.get_by_test_id("stCode")).to_contain_text(flags)
        expect(page.get_by_text("Free of the event")).to_be_visible()

    with dashboard(tmp_path) as visit:
        page = visit("samples")
        page.locator("input[type=file]").set_input_files(files)
        expect(page.get_by_role("heading", name="betas")).to_be_visible()
        open_page(page, "Composition")
        page.get_by_text("Does it go with survival?").click()
        expect(page.get_by_text("From which date is survival counted?")).to_be_visible()
        choose(page, "Your answer", "surgery_date")
        shows(page, "--start surgery_date")
        page.get_by_role("button", name="Change").click()
        choose(page, "Your answer", "diagnosis_date")
        shows(page, "--start diagnosis_date")

        choose(page, "Endpoint", "Other columns")
        choose(page, "Follow-up time", "os_date")
        choose(page, "Event", "os_event")
        choose(page, "Counted from", "surgery_date")
        shows(page, "--time os_date --event os_event --start surgery_date")
        choose(page, "Follow-up time", "stay")
        shows(page, "--time stay --event os_event")
