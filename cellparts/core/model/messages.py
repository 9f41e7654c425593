"""Small pieces of the sentences in notes and error messages."""

from collections.abc import Collection, Iterable
from itertools import islice

from .errors import InputError


def count(number: int, noun: str, plural: str | None = None) -> str:
    """``count(1200, "marker")`` is "1,200 markers"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Collection[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(str(item) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def choose(wanted: str, choices: Iterable[str], what: str) -> str:
    """The choice that the user means, in any letter case, or an error that lists the choices."""
    names = list(choices)
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == str(wanted).strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    remedy = f"Choose from: {listing(names, 30)}." if names else "There is none to choose from."
    raise InputError(f"There is no {what} called '{wanted}'. {remedy}")
