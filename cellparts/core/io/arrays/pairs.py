"""Matching each array's green scan with its red one, in whatever order and folders they come."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...model import InputError
from ...model.messages import count, listing
from ..formats.idat import Scan

_NAME = re.compile(r"(?:.*[/\\])?(.+?)[_.-](grn|green|red)\.idat(\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Pair:
    """Both colours of one array. ``done`` is the share of the input that had been read by then."""

    sample: str
    green: Scan
    red: Scan
    done: float


def pairs(scans: Iterable[tuple[Scan, float]]) -> Iterator[Pair]:
    """Each pair as soon as it is complete. Only a file's name tells its colour."""
    waiting: dict[tuple[str, bool], Scan] = {}
    seen: set[tuple[str, bool]] = set()
    addresses: dict[int, np.ndarray] = {}
    for scan, done in scans:
        stem, is_red = _stem_and_colour(scan.name)
        if (stem.lower(), is_red) in seen:
            raise InputError(
                f"There is more than one {'red' if is_red else 'green'} file for {stem}, such as "
                f"{scan.name}. Give each file once, either gzipped or not."
            )
        seen.add((stem.lower(), is_red))
        # Scans of one kind share one list of addresses, which is then cheap to hold and to recognise.
        known = addresses.setdefault(len(scan.addresses), scan.addresses)
        if np.array_equal(known, scan.addresses):
            scan = replace(scan, addresses=known)
        if other := waiting.pop((stem.lower(), not is_red), None):
            green, red = (other, scan) if is_red else (scan, other)
            _require_one_array(green, red)
            yield Pair(_stem_and_colour(green.name)[0], green, red, done)
        else:
            waiting[stem.lower(), is_red] = scan
    if waiting:
        (_, is_red), first = next(iter(waiting.items()))
        missing = f"{_stem_and_colour(first.name)[0]}_{'Grn' if is_red else 'Red'}.idat"
        raise InputError(
            f"The other colour is missing for {count(len(waiting), 'file')}: "
            f"{listing([scan.name for scan in waiting.values()])}. Each array needs both; add {missing}."
        )


def _stem_and_colour(name: str) -> tuple[str, bool]:
    if not (match := _NAME.fullmatch(name)):
        raise InputError(
            f"The name of {name} does not tell its colour, and nothing inside an IDAT file does. "
            "Name an array's two files NAME_Grn.idat and NAME_Red.idat."
        )
    return match[1], match[2].lower() == "red"


def _require_one_array(green: Scan, red: Scan) -> None:
    both = f"{green.name} and {red.name}"
    if (green.barcode, green.position) != (red.barcode, red.position):
        raise InputError(
            f"{both} are scans of different arrays: {green.barcode} {green.position} and "
            f"{red.barcode} {red.position}. Check how the files were renamed."
        )
    if green.addresses is not red.addresses and not np.array_equal(green.addresses, red.addresses):
        raise InputError(
            f"{both} do not list the same bead addresses ({len(green.addresses):,} and "
            f"{len(red.addresses):,}). One is damaged, or comes from another array."
        )
    if np.array_equal(green.means, red.means) and np.ptp(green.means):
        raise InputError(f"{both} hold the same signals, so one is a copy of the other. Find the original.")
