"""Which name stands for which sample, after what R, Excel and archives do to identifiers."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

BARCODE = re.compile(r"(TCGA)[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)([A-Z])?)?(?![^\W_])", re.IGNORECASE)
PATIENT_LENGTH, _SAMPLE_LENGTH, _VIAL_LENGTH = 12, 15, 16
"""How many characters of a TCGA barcode name each of these."""

_EXTENSIONS = re.compile(
    r"(\.(methylation_array\.sesame\.level3betas|rna_seq\.augmented_star_gene_counts)|_(grn|red)(?=\.idat)"
    r"|\.(txt|[ct]sv|tab|xlsx?|parquet|rds|rda|rdata|idat|bam|counts|gz|bz2|xz|zst|zip))+$",
    re.IGNORECASE,
)
_DISTINCTIVE = re.compile(r"[^\W\d].*\d|\d.*[a-z]|\d{3}|\w{3}\.\w{3}")
"""Part of a name identifies a sample only if it is more than a word or a small number."""


def file_stem(path: str) -> str:
    """A file's name without its folders and the extensions of data files."""
    return _EXTENSIONS.sub("", re.split(r"[/\\]", path)[-1])


def barcode(name: str) -> str:
    """The TCGA barcode in a name, up to its vial; blank if there is none."""
    match = BARCODE.search(name)
    return ("-".join(filter(None, match.groups()[:4])) + (match[5] or "")).upper() if match else ""


def match_names(names: Iterable[str], samples: Iterable[str]) -> dict[str, str]:
    """For each sample that has one, the name that stands for it.

    Exact matches come first. Looser spellings then count only where they pair one name with one
    sample. A TCGA patient's or sample's barcode stands for every longer one that starts with it.
    """
    free, waiting = dict.fromkeys(names), dict.fromkeys(samples)
    shortened = {barcode(name): name for name in free if BARCODE.fullmatch(name)}
    found: dict[str, str] = {}
    for spelling in _SPELLINGS:
        for sample, name in _one_to_one(free, waiting, spelling).items():
            found[sample] = name
            del waiting[sample], free[name]
        if not waiting or not free:
            break
    for sample in waiting if shortened else ():
        starts = (barcode(sample)[:length] for length in (_VIAL_LENGTH, _SAMPLE_LENGTH, PATIENT_LENGTH))
        if name := next((shortened[start] for start in starts if start in shortened), ""):
            found[sample] = name
    return found


def match_parts(names: Iterable[str], samples: Iterable[str], *, shared: bool) -> dict[str, str]:
    """The same for names that differ by a prefix or suffix, as "lung_P01" and "P01" do.

    Args:
        shared: the names are patients', so several samples may have the same one.
    """
    names, samples = list(names), list(samples)
    found = _longest_parts(samples, names)
    if not found:
        longer = _longest_parts(names, samples)
        uses = Counter(longer.values())
        return {sample: name for name, sample in longer.items() if uses[sample] == 1}
    uses = Counter(found.values())
    return {sample: name for sample, name in found.items() if shared or uses[name] == 1}


def _longest_parts(wholes: list[str], parts: list[str]) -> dict[str, str]:
    """For each whole that starts or ends with one of the parts, the longest such part."""
    known = {_as_in_r(part): part for part in parts if _DISTINCTIVE.search(_as_in_r(part))}
    held = {whole: [end for end in _ends(_as_in_r(whole)) if end in known] for whole in wholes if known}
    return {whole: known[max(ends, key=len)] for whole, ends in held.items() if ends}


def _ends(name: str) -> Iterator[str]:
    yield name
    for separator in re.finditer(r"\.", name):
        yield from (name[: separator.start()], name[separator.end() :])


def _folded(name: str) -> str:
    """Without letter case, repeated spaces, or the apostrophe that keeps a spreadsheet from running it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().removeprefix("'").split())


def _as_in_r(name: str) -> str:
    """The same for a name and for what R's ``make.names`` turns it into."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", _folded(name)))


def _unpadded(name: str) -> str:
    """A spreadsheet drops the zeros of ``007``."""
    return re.sub(r"^x?0*(\d+)(\.0)?$", r"\1", _folded(name))


def _chip_and_position(name: str) -> str:
    match = re.search(r"\d{10,12}_(R\d\dC\d\d|[A-L](?![^\W_]))", name, re.IGNORECASE)
    return match[0].upper() if match else ""


def _geo_accession(name: str) -> str:
    match = re.match(r"GSM\d+", file_stem(name), re.IGNORECASE)
    return match[0].upper() if match else ""


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _folded,
    _as_in_r,
    _unpadded,
    lambda name: _as_in_r(file_stem(name)),
    _chip_and_position,
    _geo_accession,
    lambda name: barcode(name) if len(barcode(name)) > PATIENT_LENGTH else "",
    lambda name: barcode(name)[:_SAMPLE_LENGTH] if len(barcode(name)) > PATIENT_LENGTH else "",
)


def _one_to_one(
    names: Iterable[str], samples: Iterable[str], spelling: Callable[[str], str]
) -> dict[str, str]:
    """The pairs of a sample and a name that are alone under a spelling."""
    alike: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, texts in enumerate((samples, names)):
        for text in texts:
            alike[spelling(text)][side].append(text)
    return {left[0]: right[0] for key, (left, right) in alike.items() if key and len(left) == len(right) == 1}
