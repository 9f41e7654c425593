import io
from dataclasses import replace

import pandas as pd
import pytest

import cellparts
from cellparts.cli import main
from cellparts.core.benchmark.study import study_panels, study_protocols
from cellparts.core.io.catalogue import fetch
from cellparts.core.model import InputError
from cellparts.core.simulate.ovarian import ovarian_reference


@pytest.fixture(scope="module")
def study():
    reference = ovarian_reference()
    return cellparts.run_study(replace(reference, values=reference.values[::3]), mixtures=20, repeats=1)


def built(reference):
    return {protocol.label: protocol for protocol in study_panels(reference)}


def test_each_protocol_is_built_from_its_own_sets():
    reference = ovarian_reference()
    panels = built(
        replace(reference, sheet=reference.sheet.assign(set="set " + reference.sheet["set"].str.lower()))
    )
    sets = {
        name: (
            "".join(sorted(set(reference.sheet["set"][one.panel.provenance.settings["profiles"]]))),
            one.method,
        )
        for name, one in panels.items()
    }
    assert sets == {
        "HEpiDISH-style": ("A", "rpc"),
        "HEpiDISH-OC": ("AC", "rpc"),
        "MethylCIBERSORT A+C": ("AC", "cibersort"),
        "MethylCIBERSORT B+D": ("BD", "cibersort"),
        "MethylCIBERSORT A+B+C+D": ("ABCD", "cibersort"),
        "ARIC A+C": ("AC", "aric"),
        "ARIC B+D": ("BD", "aric"),
        "ARIC A+B+C+D": ("ABCD", "aric"),
    }
    assert len(panels["HEpiDISH-OC"].panel.second.panel.cell_types) == 7
    assert len(panels["ARIC A+C"].panel.features) > 3 * len(panels["MethylCIBERSORT A+C"].panel.features)


def test_types_that_a_panel_lacks_show_as_missing(study):
    missing = study.tables["ranking"].loc["held_out", "missing"]
    assert missing[missing != ""].to_dict() == {
        "HEpiDISH-style": "Tumour",
        "MethylCIBERSORT B+D": "Eosinophils",
        "ARIC B+D": "Eosinophils",
    }
    assert study.tables["metrics"].query("missing")["rmse"].isna().all()


def test_the_summary_reads_the_tables(study):
    caps = study.tables["caps"]
    row = study.summary.loc["HEpiDISH-style, B cells: Spearman under a 80% cap"]
    assert row["overlapping"] == caps.loc[("overlapping", 0.8, "HEpiDISH-style", "B cells"), "spearman"]
    assert row["held_out"] > caps.loc[("held_out", 0.25, "HEpiDISH-style", "B cells"), "spearman"]
    assert "Tumour" not in caps.index.unique("cell_type") and len(caps.index.unique("immune_cap")) == 12
    assert study.summary["held_out"].notna().all()


def test_the_protocols_need_the_sets():
    reference = ovarian_reference()
    with pytest.raises(InputError, match="It names A, C"):
        study_protocols(reference.take(reference.sheet.index[reference.sheet["set"].isin(["A", "C"])]))


def test_the_command_compares_strategies_on_real_held_out_carcinoma_profiles(shared, capsys, tmp_path):
    folder = shared / "data" / "methylation" / "cells_carcinoma"
    files = ["--reference", str(folder / "betas.csv.gz"), "--labels", str(folder / "samples.csv")]
    with pytest.raises(SystemExit, match="0"):
        main(["study", *files, "--mixtures", "40", "--repeats", "2", "--save", str(tmp_path)])
    out, err = capsys.readouterr()
    assert len(pd.read_csv(io.StringIO(out))) == 12 and "eight protocols were left out" in err
    metrics = pd.read_csv(tmp_path / "study_strategy_metrics.csv")
    assert (metrics.query("cell_type == 'cancer_ep'")["spearman"] > 0.8).all() and len(metrics) == 16


def test_the_standard_panels_stand_in_where_they_fit(mirror):
    fetch("hepidish")
    simulated, standard = ovarian_reference(), cellparts.load_panel("hepidish")
    probes = standard.features.append(simulated.values.index[len(standard.features) :])
    real = replace(simulated, values=simulated.values.set_axis(probes), simulated=False)
    panels = built(real)
    assert panels["HEpiDISH"].panel.features.equals(standard.features)
    assert panels["HEpiDISH-OC"].panel.second.panel.features.equals(standard.second.panel.features)
    assert study_protocols(simulated)[0].name == "HEpiDISH-style"
