"""Moved to ``formats``."""

from .formats.unsupported import refuse_other_formats  # noqa: F401
