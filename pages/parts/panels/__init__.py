"""The parts of the Panels page."""
