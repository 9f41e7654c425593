"""Protocols run on cases of known composition, and scored."""
