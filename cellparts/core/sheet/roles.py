"""The columns that a page's pickers start from."""

import pandas as pd

from .endpoints import endpoints
from .patients import patient_column as patient_column


def survival_columns(sheet: pd.DataFrame) -> tuple[str | None, str | None]:
    """The time and event columns of the first endpoint, each None if there is none."""
    return next(((endpoint.time, endpoint.event) for endpoint in endpoints(sheet)), (None, None))
