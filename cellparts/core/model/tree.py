"""The cell-type tree: one place, label and colour for each type, whatever a panel calls it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class CellType:
    """A node of the tree. ``key`` is its stable name; ``label`` is for people."""

    key: str
    label: str
    colour: str
    parent: CellType | None

    @property
    def lineage(self) -> tuple[CellType, ...]:
        """From the main type down to this one."""
        return (self,) if self.parent is None else (*self.parent.lineage, self)

    @property
    def main(self) -> CellType:
        """The top-level type: tumour, epithelium, fibroblast, immune and so on."""
        return self.lineage[0]

    def within(self, key: str) -> bool:
        """Whether this is the named type or one of its subtypes."""
        return any(node.key == key for node in self.lineage)


# Indentation gives the parent. Main types take Okabe–Ito colours; each immune lineage has a hue of
# its own (B violet, T blue, NK yellow, monocytes wine), at a lightness that colour-blind readers
# tell apart.
_OUTLINE = """
tumour | Tumour | #D55E00 | tumor, cancer, tc, malignant, cancer ep, cancer epithelial, \
carcinoma, cancer line, melanoma, neoplastic, epit, tumor epithelial, malignant epithelial
epithelium | Epithelium | #E69F00 | epi, epithelial, normal ep, epithelium including any tumour, \
normal epithelial
fibroblast | Fibroblast | #009E73 | fib, fibro, caf, stroma, stromal, cancer associated fibroblast
endothelium | Endothelium | #CC79A7 | endothelial, endo, ec, vascular endothelial
mural | Pericytes and smooth muscle | #7A9A6B | pericyte, peri, pvl, perivascular, smooth muscle, smc
fat | Fat | #F5E8CE | adipocyte, adipose
glia | Glia | #8C6D31 | glial, oligodendrocyte, astrocyte, oligo, astro, opc, schwann
neuron | Neuron | #6B8E23 | neuronal
erythroid | Red-cell line | #A6524B | nrbc, erythrocyte, erythroblast, erythrocyte progenitor, erythro
platelet | Platelet line | #D9A79C | megakaryocyte
immune | Immune | #0072B2 | ic, leukocyte, leucocyte, wbc, imm, blood
  lymphocyte | Lymphocytes | #4B5FC0 | lymph, lymphoid, lym, ilc, tnk, tnkilc, t nk
    b | B cells | #9457D6 | cd19, cd19 b, b lineage, cd20
      b-naive | Naive B cells | #D4A0F5 | bnv, b naive
      b-memory | Memory B cells | #6A2C91 | bmem, b memory
      plasma | Plasma cells | #F7CFE0 | b plasma
    t | T cells | #4F7FD9 | pan t, pant, cd3, cd4 cd8, tzbtb16
      cd4 | CD4 T cells | #8CC8F5 | cd4t, t cd4, th, t helper, helper t
        cd4-conventional | Conventional CD4 T cells | #8CC8F5 | cd4 eff, t cd4 conv, t cd4 non regulatory
          cd4-naive | Naive CD4 T cells | #BFE3FA | cd4nv, cd4tnv, cd4 naive t, t cd4 naive
          cd4-memory | Memory CD4 T cells | #4F9BD0 | cd4mem, cd4tmem, cd4 memory t, t cd4 memory
          tfh | Follicular helper T cells | #B7A9F0 | t follicular helper
        treg | Regulatory T cells | #1F7488 | t reg, t regulatory, t regulatory treg
      cd8 | CD8 T cells | #2F43B0 | cd8t, t cd8, cytotoxic t
        cd8-naive | Naive CD8 T cells | #5566E8 | cd8nv, cd8tnv, cd8 naive t, t cd8 naive
        cd8-memory | Memory CD8 T cells | #28348A | cd8mem, cd8tmem, cd8 memory t, t cd8 memory
      gamma-delta | Gamma-delta T cells | #7A86A8 | t gamma delta, tgd
      nkt | NKT cells | #B3A834 |
    nk | NK cells | #E8E05A | cd56, natural killer, cd56 nk
  myeloid | Myeloid cells | #B5566E | mye
    monocytic | Monocytes and macrophages | #9E2F55 | monocytic lineage, macrophage monocyte, mono macro
      monocyte | Monocytes | #9E2F55 | mono, cd14, cd14 monocyte, cd16 monocyte, fcgr3a monocyte
      macrophage | Macrophages | #D9707F | macro, microglia, kupffer, tam, tam bdm, tam mg
        m1 | M1 macrophages | #F2A98F | macrophage m1, m1
        m2 | M2 macrophages | #6B2438 | macrophage m2, m2
    dendritic | Dendritic cells | #3FA7C4 | dc, mdc, pdc, cdc, myeloid dendritic
    granulocyte | Granulocytes | #5CC9A0 | gran, granul, granulo
      neutrophil | Neutrophils | #7ADDB5 | neu, neutro, neut
      eosinophil | Eosinophils | #6B4A12 | eos, eosino
      basophil | Basophils | #7FA32E | bas, baso
    mast | Mast cells | #A98467 |
other | Other | #9AA0A6 | unknown, uncharacterized, uncharacterised, rest
"""


_DETAIL = re.compile(r"\(.*?\)|resting|activated|m0$|^[mpc]dc", re.IGNORECASE)
# Where a profile came from, as in "B-cells_EPIC" or "Blood-NK", says nothing about its type.
_SOURCES = r"epic(v?2)?|(hm)?(27|450|850)k|hg\d\d|grch\d\d|wgbs|rrbs|array|rna.?seq|tpm|ref|mean|sorted"
_TAG = re.compile(rf"^(blood|pbmc)[\W_]+|([\W_]+({_SOURCES}))+$", re.IGNORECASE)


def _spelling(name: str) -> str:
    """Reduce "CD4+ T-cells", "CD4.T.cell" and "CD4T" to one form."""
    words = re.sub(r"(cells?|(?<=[^a-z])lymphocytes?)(?![a-z])", " ", name.casefold())
    return "".join(
        word.removesuffix("s") if len(word) > 3 else word for word in re.findall("[a-z0-9]+", words)
    )


def _parse_outline() -> Iterator[tuple[CellType, list[str]]]:
    path: list[CellType] = []
    for line in _OUTLINE.strip().splitlines():
        key, label, colour, aliases = (part.strip() for part in line.split("|"))
        del path[(len(line) - len(line.lstrip())) // 2 :]
        path.append(CellType(key, label, colour, path[-1] if path else None))
        yield path[-1], [key, label, *filter(None, aliases.split(","))]


_BY_SPELLING = {_spelling(name): node for node, names in _parse_outline() for name in names}
TREE: dict[str, CellType] = {node.key: node for node in _BY_SPELLING.values()}
"""Every type by key, in the order in which charts stack them."""
BLOOD_CELLS = ("immune", "erythroid", "platelet")
"""The main types that blood holds."""


def is_detailed(name: str) -> bool:
    """Whether a name says more than its node's label does, as "CD4+ T (naive)" or "NK resting" do."""
    return bool(_DETAIL.search(name))


@lru_cache(maxsize=4096)
def classify(name: str) -> CellType | None:
    """The type that a column name or key stands for, or None if the name is unfamiliar.

    A tag for the platform or source is ignored. A marker-negative population such as "CD4- T" is not
    its positive namesake.
    """
    if re.search(r"cd\d+\s*[-−](\s|$)", name, re.IGNORECASE):
        return None
    untagged = _TAG.sub("", name)
    spellings = map(_spelling, (name, untagged, _DETAIL.sub("", untagged)))
    return next((_BY_SPELLING[spelling] for spelling in spellings if spelling in _BY_SPELLING), None)
