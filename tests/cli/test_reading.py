from numba.extending import is_jitted

from cellparts.core.model import compiled


def test_what_was_left_out_of_a_signature_table_is_said(blood, blood_mixtures, cli, tmp_path):
    blood.centroids.assign(weight=0.5).to_csv(tmp_path / "ref.csv")
    blood_mixtures[0].to_csv(tmp_path / "betas.csv")
    _, table, notes = cli("deconvolve", tmp_path / "betas.csv", "--panel", tmp_path / "ref.csv")
    assert "weight" not in table and "is no cell type: weight" in notes


def test_a_kernel_compiles_where_no_folder_can_hold_its_cache():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # without a file, Numba finds no place for a cache
    kernel = compiled.compiled()(namespace["double"])
    assert is_jitted(kernel) and kernel(21) == 42
