import cellparts
from cellparts.core.model.protocol import PanelRecipe, Protocol


def test_a_protocol_is_labelled_by_its_name_or_else_by_its_parts():
    panel = cellparts.load_panel("blood-450k")
    assert Protocol(panel).label == "blood-450k"
    assert Protocol("blood-450k", "cp", {"constraint": "equality"}).label == (
        "blood-450k + cp (constraint=equality)"
    )
    assert Protocol(PanelRecipe("cove"), "cove").label == "cove"
    assert Protocol(panel, "rpc", name="EpiDISH").label == "EpiDISH"


def test_protocols_that_differ_only_in_options_are_different_keys():
    plain, same = Protocol("blood-450k", "cp"), Protocol("blood-450k", "cp", {})
    assert len({plain, same, Protocol("blood-450k", "cp", {"constraint": "equality"})}) == 2
