"""Sample sheet columns as terms of a model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..model import Array, InputError, LimitError
from ..model.messages import listing
from ..sheet.columns import as_quantity, levels

INTERCEPT = "the overall mean"
_MOST_CATEGORIES = 500


def indicators(values: pd.Series, order: list[str] | None = None) -> pd.DataFrame:
    """One 0/1 column for each level, named "column = level"."""
    order = order or levels(values)
    if len(order) > _MOST_CATEGORIES:
        raise LimitError(
            f"'{values.name}' has {len(order):,} different values, and a model takes {_MOST_CATEGORIES} "
            "categories at most. If it names patients, give it as the patient column."
        )
    return pd.DataFrame(
        {f"{values.name} = {level}": (values == level).astype(float) for level in order},
        index=values.index,
    )


def encode(covariates: pd.DataFrame) -> pd.DataFrame:
    """Terms for a model that has an intercept: quantities as they are, categories against their first level.

    Floats are quantities and pandas categories are categories; any other column is read by its values.
    A covariate that is the same in every sample needs no adjusting for, and gets no term.
    """
    terms = [pd.DataFrame(index=covariates.index)]
    for name, values in covariates.items():
        if values.isna().any():
            raise InputError(f"'{name}' is empty for {listing(values.index[values.isna()])}. Fill it in.")
        if values.nunique() > 1:
            stated = {"float64": values, "category": None}
            numbers = stated[values.dtype.name] if values.dtype.name in stated else as_quantity(values)
            terms.append(indicators(values).iloc[:, 1:] if numbers is None else numbers)
    return pd.concat(terms, axis=1)


def with_intercept(*terms: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A design: a column of ones, then the terms."""
    return pd.concat([pd.Series(1.0, terms[0].index, name=INTERCEPT), *terms], axis=1)


def within_patients(patients: pd.Series) -> Callable[[Array], Array]:
    """A function that turns rows, one for each of ``patients``, into differences within each patient.

    Fitting a model to these gives what a term for each patient would, in time that grows only as the
    rows do. Each row is set against the mean of its patient's earlier ones, scaled to keep the variance
    (Helmert's contrasts). The first patient has no term of their own, so their rows stay as they are.
    """
    from scipy.linalg import helmert
    from scipy.sparse import block_diag

    codes = pd.factorize(patients)[0]
    first, *others = np.bincount(codes)
    by_size = {size: helmert(size) for size in set(others)}
    contrasts = block_diag([np.eye(first), *(by_size[size] for size in others)], format="csc")
    contrasts.eliminate_zeros()  # so that a missing value spoils only the rows that use it
    contrasts = contrasts[:, np.argsort(np.argsort(codes, kind="stable"))].tocsr()
    return lambda values: contrasts @ values


def independent(terms: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The terms that each add something to ``given`` and to those before them."""
    basis, kept = np.linalg.qr(given.to_numpy(float))[0], []
    for name, term in terms.items():
        rest = term.to_numpy() - basis @ (basis.T @ term.to_numpy())
        if np.linalg.norm(rest) > 1e-7 * np.linalg.norm(term):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(name)
    return terms[kept]
