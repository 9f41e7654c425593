"""What a built panel records about how it was built and how well it did."""

import pandas as pd

from ..model import PanelTables


class Quality(PanelTables):
    """What the panel makes of pure profiles.

    Attributes:
        recognition: by cell type, its ``profiles``; the share given to their own type, for those that built
            the panel (``recognise_self``) and for held-out donors (``recognise_other``); and the type that
            takes most of the rest, ``confused_with``, with its ``confused_share``.
        confusion: mean shares, true types × the panel's types; of held-out donors where a type has any.
    """

    described_as = "record of how well it recognises pure profiles"
    recognition: pd.DataFrame
    confusion: pd.DataFrame


class SizeCurve(PanelTables):
    """A compact panel's RMSE in held-out mixtures by its number of CpGs, over all types and for each."""

    described_as = "curve of accuracy against size"
    size_curve: pd.DataFrame


class Thresholds(PanelTables):
    """For each class of a one-vs-all panel, its ``min_difference`` and the ``markers`` that passed it."""

    described_as = "thresholds by class"
    thresholds: pd.DataFrame
