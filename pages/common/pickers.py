"""Earlier names, until every page part has moved to ``controls``."""

from collections.abc import Mapping
from typing import Any

from .controls import select


def synced_select(label: str, titles: Mapping[str, str], current: str | None, key: str, **style: Any) -> str:
    return select(label, titles, f"select {key}", current, **style)
