"""What an array's control probes say: about each step of the assay, and for functional normalisation."""

import numpy as np

from ...model import Array
from .signals import Signals

_CONVERSION_I, _CONVERSION_II = "BISULFITE CONVERSION I", "BISULFITE CONVERSION II"
_CONVERSION_27K = "BISULFITE CONVERSION"
_GREEN_BASES, _RED_BASES = r"\([CG]\)?$", r"\([AT]\)?$"
_BACKGROUND_ALLOWANCE = 3000


def control_ratios(signals: Signals) -> dict[str, float]:
    """For each step of the assay, the dimmest control that should light over the brightest that should not.

    A step with controls in both colours gets the worse ratio. One that the array cannot check is missing.
    """
    green, red = signals.green, signals.red
    in_green, in_red = _conversion_numbers(signals)

    def by_base(kind: str) -> list[float]:
        return [
            _contrast(green(kind, _GREEN_BASES), green(kind, _RED_BASES)),
            _contrast(red(kind, _RED_BASES), red(kind, _GREEN_BASES)),
        ]

    high, medium, low = (green("HYBRIDIZATION", level) for level in ("High", "Medium", "Low"))
    ratios = {
        "conversion_1": [
            _contrast(green(_CONVERSION_I, f"C{in_green}"), green(_CONVERSION_I, f"U{in_green}")),
            _contrast(red(_CONVERSION_I, f"C{in_red}"), red(_CONVERSION_I, f"U{in_red}")),
            _mean(green(_CONVERSION_27K, " C")) / np.maximum(_mean(green(_CONVERSION_27K, " U")), 1),
        ],
        "conversion_2": [_contrast(red(_CONVERSION_II), green(_CONVERSION_II))],
        "staining": [
            _contrast(green("STAINING", r"Biotin \(High"), green("STAINING", r"Biotin \(B")),
            _contrast(red("STAINING", r"DNP \(High"), red("STAINING", r"DNP \(B")),
        ],
        "extension": by_base("EXTENSION"),
        "hybridisation": [_contrast(high, medium), _contrast(medium, low)],
        "target_removal": [
            _contrast(green("EXTENSION", _RED_BASES) + _BACKGROUND_ALLOWANCE, green("TARGET REMOVAL"))
        ],
        "specificity": [
            _contrast(green("SPECIFICITY I", r"[1-3] \(PM"), green("SPECIFICITY I", r"[1-3] \(MM")),
            _contrast(red("SPECIFICITY I", r"[4-6] \(PM"), red("SPECIFICITY I", r"[4-6] \(MM")),
            _contrast(red("SPECIFICITY II"), green("SPECIFICITY II")),
        ],
        "non_polymorphic": by_base("NON-POLYMORPHIC"),
    }
    return {step: float(np.fmin.reduce(found)) for step, found in ratios.items()}


def control_summary(signals: Signals) -> dict[str, float]:
    """The 42 numbers, by name, from which functional normalisation learns technical variation."""
    green, red = signals.green, signals.red
    in_green, in_red = _conversion_numbers(signals)
    matched_green, matched_red = ("SPECIFICITY I", r"[1-3] \(PM"), ("SPECIFICITY I", r"[4-6] \(PM")
    a, t = _mean(red("NORM_A")), _mean(red("NORM_T"))
    c, g = _mean(green("NORM_C")), _mean(green("NORM_G"))
    green_background, red_background = signals.background
    with np.errstate(divide="ignore", invalid="ignore"):
        bleed_to_red = _mean(red(*matched_green)) / _mean(green(*matched_green))
        bleed_to_green = _mean(green(*matched_red)) / _mean(red(*matched_red))
        summary = {
            "conversion I": _mean(green(_CONVERSION_I, f"C{in_green}"))
            + _mean(red(_CONVERSION_I, f"C{in_red}")),
            "conversion II": _mean(red(_CONVERSION_II)),
            "specificity I ratios": [bleed_to_red, bleed_to_green, (bleed_to_red + bleed_to_green) / 2],
            "specificity II ratio": _mean(green("SPECIFICITY II")) / _mean(red("SPECIFICITY II")),
            "normalisers": [a, t, c, g, (c + g) / (a + t)],
            "background": green_background.quantiles([0.01, 0.5, 0.99]),
            "background ratio": np.divide(green_background.median, red_background.median),
        }
    named = {f"{name} {at}": float(it) for name in summary for at, it in enumerate(np.ravel(summary[name]))}
    in_colour = {
        green: [
            ("EXTENSION|NON-POLYMORPHIC", _GREEN_BASES),
            ("HYBRIDIZATION|TARGET REMOVAL|SPECIFICITY II", ""),
            ("STAINING", r"Biotin \(High"),
            matched_green,
        ],
        red: [
            ("EXTENSION|NON-POLYMORPHIC", _RED_BASES),
            ("SPECIFICITY II", ""),
            ("STAINING", r"DNP \(High"),
            matched_red,
        ],
    }
    for colour, single_controls in in_colour.items():
        for wanted in single_controls:
            addresses = signals.layout.addresses[signals.layout.controls(*wanted)]
            named |= {
                f"{colour.__name__} {at}": it for at, it in zip(addresses, colour(*wanted), strict=True)
            }
    return named


def _conversion_numbers(signals: Signals) -> tuple[str, str]:
    """Which type I conversion controls are read in green, and which in red. Arrays after 450K have five."""
    return ("[1-3]", "[4-6]") if len(signals.layout.controls(_CONVERSION_I, "[CU]6")) else ("[12]", "[3-5]")


def _contrast(bright: Array, dark: Array) -> float:
    """Missing where either side has no control, or one that no bead carried, which reads 0."""
    bright, dark = bright[bright > 0], dark[dark > 0]
    return float(bright.min() / dark.max()) if len(bright) and len(dark) else np.nan


def _mean(readings: Array) -> np.float64:
    return readings.mean() if len(readings) else np.float64(np.nan)
