"""IDAT files on the Samples page."""


def test_real_27k_pairs_go_from_the_manifests_download_to_quality_control(app, shared, mirror):
    files = {path.name: path.read_bytes() for path in sorted((shared / "golden/idat_27k/idat").iterdir())}
    assert "Manifest of the 27K array" in app.visit("samples").drop(files).text
    assert "3 of 3 samples passed quality control." in app.press("Download").text
    assert len(app.get("plotly_chart")) == 4
