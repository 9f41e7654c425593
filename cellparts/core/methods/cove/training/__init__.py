"""Building COVE's panels from individual profiles or single cells."""
