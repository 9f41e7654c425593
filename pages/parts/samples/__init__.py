"""The parts of the Samples page."""
