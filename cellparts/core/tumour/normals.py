"""Which samples the sheet says are free of tumour, and which it calls tumours."""

import re
from collections.abc import Sequence

import pandas as pd

from ..model import InputError
from ..model.messages import choose
from ..sheet.columns import column, words_of
from ..sheet.patients import NOBODY

_SAYS_WHAT_A_SAMPLE_IS = re.compile(
    r"(tcga )?(sample |specimen |tissue |disease )?"
    r"(group|type|class|status|state|tissue|condition|diagnosis)( ch1)?"
)
_NORMAL = re.compile(r"(solid tissue |adjacent |matched |tumou?r adjacent )?normal( tissue| adjacent)?")
_TUMOUR = re.compile(
    r"(primary |recurrent )?(solid )?(tumou?r|cancer|carcinoma|malignant|metastatic)( tissue)?"
)


def named_normal(sheet: pd.DataFrame, normal_group: str) -> pd.Series:
    """True for the samples of a stated group or, with none stated, those that the sheet calls normal."""
    if normal_group == NOBODY:
        return pd.Series(False, sheet.index)
    return in_groups(sheet, normal_group) if normal_group else called_normal(sheet)


def in_groups(sheet: pd.DataFrame, groups: str | Sequence[str]) -> pd.Series:
    """True for the samples in any of the groups, each written as "group=normal" or "group=normal,benign"."""
    marked = pd.Series(False, sheet.index)
    for group in [groups] if isinstance(groups, str) else groups:
        name, equals, wanted = group.partition("=")
        if not equals or sheet.columns.empty:
            raise InputError(
                f"The normal group '{group}' needs a sample sheet and the form COLUMN=VALUE, "
                "such as group=normal or group=normal,adjacent."
            )
        values = column(sheet, name)
        present = list(values.dropna().unique())
        chosen = [wanted] if wanted in present else wanted.split(",")
        marked |= values.isin([choose(value, present, f"value of {values.name}") for value in chosen])
    return marked


def called_normal(sheet: pd.DataFrame) -> pd.Series:
    """True where a column such as "group" or "sample type" says "normal" in so many words.

    "Benign" and "control" do not count: whether those hold tumour may be the study's question.
    """
    return _called(sheet, _NORMAL)


def called_tumour(sheet: pd.DataFrame) -> pd.Series:
    """True where such a column says "tumour" or "cancer"."""
    return _called(sheet, _TUMOUR)


def _called(sheet: pd.DataFrame, words: re.Pattern[str]) -> pd.Series:
    marked = pd.Series(False, sheet.index)
    for name, values in sheet.items():
        if _SAYS_WHAT_A_SAMPLE_IS.fullmatch(words_of(name)):
            marked |= values.isin([it for it in values.dropna().unique() if words.fullmatch(words_of(it))])
    return marked
