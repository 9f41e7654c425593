"""Sample sheet columns as terms of a model."""

import re

import numpy as np
import pandas as pd

from ..model import InputError
from ..model.messages import listing
from ..sheet.columns import as_numbers, levels

INTERCEPT = "the overall mean"
_CODE_NAME = re.compile(
    r"(?<![a-z])(batch|chip|slide|plate|sentrix|array|run|lane|site|cent(re|er)|lab|id|group|cluster|"
    r"(sub)?type|diagnosis|histology|race|ethnicity)(?![a-z])",
    re.IGNORECASE,
)
_MOST_CODES = 12
_SERIAL_NUMBER = 1e9


def as_quantity(values: pd.Series) -> pd.Series | None:
    """The column as floats if it measures something; None if it holds categories.

    Chip numbers and numbered groups are categories. A column of numbers with a few words in it is
    refused, as either reading would be a guess.
    """
    numbers = as_numbers(values)
    if numbers is None:
        readable = pd.to_numeric(values, errors="coerce")
        words = values[readable.isna()].dropna().unique()
        if readable.nunique() > _MOST_CODES and 2 * len(words) < readable.nunique():
            raise InputError(
                f"'{values.name}' holds numbers, but also {listing([f'“{word}”' for word in words])}. "
                "Write a number there, or leave the cell empty."
            )
        return None
    given = numbers.dropna()
    whole = (given % 1 == 0).all()
    coded = _CODE_NAME.search(str(values.name)) or given.min() >= _SERIAL_NUMBER
    return None if whole and coded else numbers


def indicators(values: pd.Series, order: list[str] | None = None) -> pd.DataFrame:
    """One 0/1 column for each level, named "column = level"."""
    return pd.DataFrame(
        {f"{values.name} = {level}": (values == level).astype(float) for level in order or levels(values)},
        index=values.index,
    )


def encode(covariates: pd.DataFrame) -> pd.DataFrame:
    """Terms for a model that has an intercept: quantities as they are, categories against their first level.

    A covariate that is the same in every sample needs no adjusting for, and gets no term.
    """
    terms = [pd.DataFrame(index=covariates.index)]
    for name, values in covariates.items():
        if values.isna().any():
            raise InputError(f"'{name}' is empty for {listing(values.index[values.isna()])}. Fill it in.")
        if values.nunique() > 1:
            numbers = as_quantity(values)
            terms.append(indicators(values).iloc[:, 1:] if numbers is None else numbers)
    return pd.concat(terms, axis=1)


def with_intercept(*terms: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A design: a column of ones, then the terms."""
    return pd.concat([pd.Series(1.0, terms[0].index, name=INTERCEPT), *terms], axis=1)


def independent(terms: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The terms that each add something to ``given`` and to those before them."""
    basis, kept = np.linalg.qr(given.to_numpy(float))[0], []
    for name, term in terms.items():
        rest = term.to_numpy() - basis @ (basis.T @ term.to_numpy())
        if np.linalg.norm(rest) > 1e-7 * np.linalg.norm(term):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(name)
    return terms[kept]
