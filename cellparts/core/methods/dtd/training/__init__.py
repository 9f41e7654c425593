"""Learning DTD's weights from mixtures of known composition."""
