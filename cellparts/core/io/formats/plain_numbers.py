"""A compiled parser for the rows of a large table that hold nothing but plain decimal numbers.

It is written by hand because it is at least twice as quick as the parsers of Arrow, Polars and pandas
on such rows. At anything else it gives up, and Arrow's takes over.
"""

import numpy as np

from ...model import Array
from ...model.compiled import compiled

_POWERS = 10.0 ** np.arange(23)  # those that a float holds exactly
_QUOTE, _MINUS, _PLUS, _RETURN, _NEWLINE, _ZERO, _NINE = b'"-+\r\n09'
_EXPONENT, _N, _A = b"eNA"
_ONE = np.uint64(1)  # unsigned positions spare Numba its check for negative ones
# Nothing here allocates, and counting references to the text would take longer than parsing it.
_kernel = compiled(error_model="numpy", _nrt=False)
_inlined = compiled(error_model="numpy", _nrt=False, forceinline=True)


@_kernel
def parse_rows(text: np.ndarray, separator: int, point: int, places: np.ndarray, numbers: Array) -> bool:
    """Fill rows × columns ``numbers`` from whole lines, or say that they are not that plain.

    Args:
        places: for each cell of a line, its column in ``numbers``, or −1 to pass over it.
    """
    at = np.uint64(0)
    for row in numbers:
        for cell, place in enumerate(places):
            if place < 0:
                quoted = False
                while text[at] != _NEWLINE and (quoted or text[at] != separator):
                    quoted ^= text[at] == _QUOTE
                    at += _ONE
            else:
                row[np.uint64(place)], at, readable = _number(text, at, point)
                if not readable:
                    return False
            if cell == len(places) - 1:
                at += np.uint64(text[at] == _RETURN)
                if text[at] != _NEWLINE:
                    return False
            elif text[at] != separator:
                return False
            at += _ONE
    return True


@_inlined
def _number(text: np.ndarray, start: np.uint64, point: int) -> tuple[float, np.uint64, bool]:
    """The number that starts here, where it ends, and whether it could be read exactly. A gap is NaN."""
    negative = text[start] == _MINUS
    first = start + np.uint64(negative)
    digits, at = _digits(text, first, 0)
    length, decimals = int(np.int64(at - first)), 0
    if text[at] == point:
        digits, end = _eight_digits(text, at + _ONE, digits)
        digits, end = _digits(text, end, digits)
        decimals, at = int(np.int64(end - at - _ONE)), end
    if length + decimals == 0:
        missing = text[start] == _N and text[start + _ONE] == _A
        return np.nan, start + np.uint64(2 * missing), True
    readable = length + decimals <= 18
    if not readable:  # leading zeros do not overflow
        lead = first
        while text[lead] == _ZERO or text[lead] == point:
            lead += _ONE
        readable = lead >= at or at - lead <= 18
    if text[at] | 32 == _EXPONENT:
        sign = text[at + _ONE]
        exponent, end = _digits(text, at + np.uint64(2), 0) if sign in (_MINUS, _PLUS) else (0, at)
        readable &= bool(2 < np.int64(end - at) < 6)
        decimals, at = decimals + (exponent if sign == _MINUS else -exponent), end
    if not readable or not 0 <= decimals < len(_POWERS):
        return np.nan, at, False
    value = digits / _POWERS[decimals] if digits < 1 << 53 else _quotient(digits, _POWERS[decimals])
    return -value if negative else value, at, True


@_inlined
def _digits(text: np.ndarray, at: np.uint64, number: int) -> tuple[int, np.uint64]:
    """``number`` with the digits that start here appended, and where they end."""
    while _ZERO <= text[at] <= _NINE:
        number = 10 * number + int(np.int64(text[at]) - _ZERO)
        at += _ONE
    return number, at


@_inlined
def _eight_digits(text: np.ndarray, at: np.uint64, number: int) -> tuple[int, np.uint64]:
    """The same for exactly eight digits, if there are so many, taken as the bytes of one integer."""
    if at + np.uint64(8) > len(text):
        return number, at
    word = 0
    for byte in range(8):
        word |= int(np.int64(text[at + np.uint64(byte)])) << 8 * byte
    word -= 0x3030303030303030
    if (word | (word + 0x7676767676767676)) & ~0x7F7F7F7F7F7F7F7F:  # a byte was below "0" or above "9"
        return number, at
    word = (10 * word + (word >> 8)) & 0x00FF00FF00FF00FF
    word = (100 * word + (word >> 16)) & 0x0000FFFF0000FFFF
    word = (10_000 * word + (word >> 32)) & 0xFFFFFFFF
    return 100_000_000 * number + word, at + np.uint64(8)


@_kernel
def _quotient(digits: int, power: float) -> float:
    """The nearest float to a quotient whose dividend no float holds, by Dekker's exact product."""
    rounded = float(digits)
    guess = rounded / power
    (a, a_low), (b, b_low) = _halves(guess), _halves(power)
    product = guess * power
    error = a * b - product + a * b_low + a_low * b + a_low * b_low
    return guess + (rounded - product - error + (digits - int(rounded))) / power


@_inlined
def _halves(number: float) -> tuple[float, float]:
    """Two floats of 26 bits each that add up to this one."""
    spread = number * (2.0**27 + 1)
    high = spread - (spread - number)
    return high, number - high
