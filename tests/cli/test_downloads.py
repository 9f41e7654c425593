"""A command that needs a download asks for it in a terminal, and never downloads unasked."""

import io

import pytest

from cellparts.core.io import catalogue


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("stdin", "code"), [(Terminal("y\n"), 0), (Terminal("n\n"), 1), (io.StringIO(), 2)])
def test_only_a_yes_downloads(cli, mirror, shared, monkeypatch, stdin, code):
    monkeypatch.setattr("sys.stdin", stdin)
    betas = shared / "golden/epidish_liu/mixture.csv.gz"
    exit_code, table, messages = cli("deconvolve", betas, "--panel", "epidish-blood")
    assert exit_code == code
    assert "GPL-2" in messages
    assert catalogue.entry("epidish-blood").fetched == ("CD4T" in table) == (code == 0)
