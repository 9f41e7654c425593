"""CSV for large tables."""

from .tables import csv_pieces as csv_pieces
