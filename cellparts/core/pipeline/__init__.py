"""Deconvolution: choose a protocol, align, solve, judge."""

from .deconvolution import deconvolve
from .run import estimate, suitable
