"""sesame's tables of the 450K probes, as the catalogue downloads them."""

import re
import struct
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...prepare.arrays.design import chromosome_numbers
from ..files import open_file
from ..formats.r_data import read_r_objects
from ..home import converted
from ..upload import Upload

# How R writes a string: a mark, the length (−1 for NA) and the letters. A vector has its own mark and length.
_STRING = rb"\0[\0\x04]\0\x09(?:\xff{4}|\0\0\0.)"
_LETTERS = re.compile(_STRING + rb"([ -~]*)", re.DOTALL)
_LONG_VECTOR = re.compile(rb"\0\0\0\x10\0\x07..((?:" + _STRING + rb"[ -~]*+)++)", re.DOTALL)
_INTEGER_VECTOR = 13


def probe_addresses(file: Upload) -> pd.DataFrame:
    """``probe``, the addresses ``a`` and ``b``, and ``channel``, as text."""
    table, words = _read(file)
    columns = {"probe": "Probe_ID", "a": "U", "b": "M"}
    texts = pa.table({name: words.take(table[column].to_numpy(int)) for name, column in columns.items()})
    return texts.to_pandas().assign(channel=table["COLOR_CHANNEL"].astype("str").array)


def probe_places(file: Upload) -> pd.DataFrame:
    """``probe``, ``chromosome`` and the ``position`` of its C, on the file's genome build."""
    return converted(file, _mapped_probes)


def with_places(probes: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """sesame lists 450K by chromosome, so a probe that it does not map lies on its neighbours'."""
    found = places.set_index("probe").reindex(probes["probe"])
    return probes.assign(
        chromosome=found["chromosome"].ffill().bfill().to_numpy(np.int8),
        position=found["position"].fillna(-1).to_numpy(np.int32),
    )


def _mapped_probes(file: Upload) -> pd.DataFrame:
    mapped, words = _read(file)
    chromosomes = chromosome_numbers(pd.Series(mapped.seqnames.values))
    return pd.DataFrame(
        {
            "probe": pd.array(words.take(mapped.ranges.NAMES), "str"),
            "chromosome": np.repeat(chromosomes, mapped.seqnames.lengths),
            "position": mapped.ranges.start,
        }
    )


def _read(file: Upload) -> tuple[Any, pa.Array]:
    """The file's one object, in which each long vector of text has become positions in a list of words.

    The general reader takes half a minute over these millions of strings. The catalogue pins the files'
    bytes, so it is safe to lift them out by pattern first.
    """
    words: list[bytes] = []

    def as_positions(vector: re.Match[bytes]) -> bytes:
        first = len(words)
        words.extend(_LETTERS.findall(vector[1]))
        positions = np.arange(first, len(words), dtype=">i4")
        return struct.pack(">ii", _INTEGER_VECTOR, len(positions)) + positions.tobytes()

    lighter = _LONG_VECTOR.sub(as_positions, open_file(file).read())
    [found] = read_r_objects(Upload(file.name, lighter)).values()
    return found, pa.array(words).cast(pa.string())
