"""The parts of the Differences page."""
