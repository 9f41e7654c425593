"""The parts of the Purity page."""
