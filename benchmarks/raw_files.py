"""Simulated IDAT files and manifests of any size, for tests and timings. They are nobody's measurements."""

import gzip
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cellparts.core.prepare.arrays.design import TYPE_I_GREEN, TYPE_I_RED, TYPE_II, Manifest, X, Y

EPIC_SIZE = (865_859, 1_051_815)
"""Probes and bead addresses."""

_SNPS = 60
# Each control's type and name, and its signal in green and in red.
_CONTROLS = [
    *(("NEGATIVE", f"Negative {number}", 0, 0) for number in range(200)),
    *((f"NORM_{base}", f"Norm_{base}{number}", 5000, 0) for base in "CG" for number in range(20)),
    *((f"NORM_{base}", f"Norm_{base}{number}", 0, 5000) for base in "AT" for number in range(20)),
    *(
        ("BISULFITE CONVERSION I", f"BS Conversion I-C{n}", 8000 * (n < 4), 8000 * (n > 3))
        for n in range(1, 7)
    ),
    *(("BISULFITE CONVERSION I", f"BS Conversion I-U{n}", 0, 0) for n in range(1, 7)),
    *(("BISULFITE CONVERSION II", f"BS Conversion II-{n}", 0, 9000) for n in range(1, 5)),
    *(
        ("EXTENSION", f"Extension ({base})", 20000 * (base in "CG"), 20000 * (base in "AT"))
        for base in "ACGT"
    ),
    *(("NON-POLYMORPHIC", f"NP ({base})", 9000 * (base in "CG"), 9000 * (base in "AT")) for base in "ACGT"),
    *(("SPECIFICITY II", f"Specificity {n}", 0, 9000) for n in range(1, 4)),
    *(("SPECIFICITY I", f"GT Mismatch {n} (PM)", 6000 * (n < 4), 6000 * (n > 3)) for n in range(1, 7)),
    ("STAINING", "Biotin (High)", 20000, 0),
    ("STAINING", "DNP (High)", 0, 20000),
    ("HYBRIDIZATION", "Hyb (High)", 24000, 0),
    ("HYBRIDIZATION", "Hyb (Medium)", 12000, 0),
    ("HYBRIDIZATION", "Hyb (Low)", 5000, 0),
]


def idat_bytes(
    addresses: np.ndarray, means: np.ndarray, barcode: str = "1", position: str = "R01C01"
) -> bytes:
    """An IDAT file of version 3, with the fields in a scanner's order."""
    fields = {
        1000: struct.pack("<i", len(addresses)),
        102: addresses.astype("<i4").tobytes(),
        103: (means // 8).astype("<u2").tobytes(),
        104: means.astype("<u2").tobytes(),
        107: (8 + means % 13).astype("u1").tobytes(),
        200: struct.pack("<i", len(addresses)) + addresses.astype("<i4").tobytes(),
        402: bytes([len(barcode)]) + barcode.encode(),
        404: bytes([len(position)]) + position.encode(),
    }
    starts = 16 + 10 * len(fields) + np.cumsum([0, *map(len, fields.values())])
    listing = b"".join(struct.pack("<Hq", *field) for field in zip(fields, starts, strict=False))
    return b"IDAT" + struct.pack("<qi", 3, len(fields)) + listing + b"".join(fields.values())


def invented_manifest(probes: int, addresses: int, ids: Sequence[str] = ()) -> Manifest:
    """A manifest that uses exactly this many addresses. Its first probes are ``ids``, on autosomes."""
    random = np.random.default_rng(addresses)
    pool = 10_000_000 + random.choice(60_000_000, addresses, replace=False).astype(np.int32)
    size = probes + _SNPS
    type_i = random.choice(size, addresses - size - len(_CONTROLS), replace=False)
    table = pd.DataFrame(
        {
            "probe": [
                *ids,
                *(f"cg9{n:07}" for n in range(probes - len(ids))),
                *(f"rs{n}" for n in range(_SNPS)),
            ],
            "a": pool[:size],
            "b": -1,
            "design": TYPE_II,
            "chromosome": random.integers(1, 23, size),
            "position": random.integers(10_000, 40_000_000, size),
        }
    )
    table.loc[type_i, "b"] = pool[size : -len(_CONTROLS)]
    table.loc[type_i, "design"] = random.choice([TYPE_I_GREEN, TYPE_I_RED], len(type_i), p=[0.35, 0.65])
    table.loc[probes - probes // 40 : probes - 1, "chromosome"] = X
    table.loc[probes - max(10, probes // 1000) : probes - 1, "chromosome"] = Y
    controls = pd.DataFrame([row[:2] for row in _CONTROLS], columns=["type", "name"])
    return Manifest(name="invented", probes=table, controls=controls.assign(address=pool[-len(controls) :]))


def write_manifest(manifest: Manifest, path: Path) -> Path:
    """In the layout of Illumina's CSV."""
    probes = manifest.probes
    assay = {
        "IlmnID": probes["probe"],
        "AddressA_ID": probes["a"],
        "AddressB_ID": probes["b"].astype("str").replace("-1", ""),
        "Color_Channel": probes["design"].map({TYPE_I_GREEN: "Grn", TYPE_I_RED: "Red"}),
        "CHR": probes["chromosome"].replace({X: "X", Y: "Y"}),
        "MAPINFO": probes["position"],
    }
    controls = manifest.controls.assign(colour="Black")[["address", "type", "colour", "name"]]
    sections = ["Illumina, Inc.\n[Assay]\n", pd.DataFrame(assay).to_csv(index=False), "[Controls]\n"]
    path.write_text("".join([*sections, controls.to_csv(index=False, header=False)]), newline="")
    return path


def simulated_scans(
    manifest: Manifest,
    seed: int,
    betas: pd.Series | None = None,
    *,
    person: int = 0,
    female: bool = False,
    brightness: float = 1,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Addresses, and their green and red means, with background, dye bias and noise.

    Probes without a value in ``betas`` get the two-peaked levels of a methylome.
    ``person`` seeds the genotypes.
    """
    random, probes = np.random.default_rng(seed), manifest.probes
    levels = np.random.default_rng(0).beta(0.4, 0.4, len(probes))
    if betas is not None:
        stated = betas.reindex(probes["probe"]).to_numpy()
        levels = np.where(np.isnan(stated), levels, stated)
    is_snp = probes["probe"].str.startswith("rs").to_numpy()
    levels[is_snp] = np.random.default_rng(person or seed).binomial(2, 0.5, is_snp.sum()) / 2
    total = brightness * random.lognormal(np.log(8000), 0.4, len(probes))
    total[(probes["chromosome"] == Y).to_numpy() & female] = 0

    known = {name: signals for _, name, *signals in _CONTROLS}
    known["BS Conversion I C1"] = known["BS Conversion I-C1"]  # as 450K spells it
    controls = [
        known.get(name, [5000 * (kind in ("NORM_C", "NORM_G")), 5000 * (kind in ("NORM_A", "NORM_T"))])
        for kind, name in zip(manifest.controls["type"], manifest.controls["name"], strict=True)
    ]
    methylated, unmethylated, design = total * levels, total * (1 - levels), probes["design"].to_numpy()
    green, red, type_ii = design == TYPE_I_GREEN, design == TYPE_I_RED, design == TYPE_II
    at_a = np.column_stack([methylated * type_ii + unmethylated * green, unmethylated * ~green])
    at_b = np.column_stack([methylated * green, methylated * red])[~type_ii]
    signals = np.vstack([at_a, at_b, brightness * np.array(controls)]) * [1, random.uniform(1.1, 1.6)]
    signals = signals * random.lognormal(0, 0.04, signals.shape) + random.gamma(9, 35, signals.shape)
    addresses = np.concatenate([probes["a"], probes["b"][~type_ii], manifest.controls["address"]])
    order = np.argsort(addresses)
    means = np.minimum(signals[order], 65535).astype(np.uint16)
    return addresses[order], means[:, 0], means[:, 1]


def write_pair(folder: Path, stem: str, scans: Sequence[np.ndarray], *, gzipped: bool = False) -> None:
    """Write ``simulated_scans`` as a green and a red file."""
    folder.mkdir(parents=True, exist_ok=True)
    for colour, means in zip(("Grn", "Red"), scans[1:], strict=True):
        content = idat_bytes(scans[0], means, *stem.split("_")[-2:])
        path = folder / f"{stem}_{colour}.idat{'.gz' * gzipped}"
        path.write_bytes(gzip.compress(content, 6) if gzipped else content)
