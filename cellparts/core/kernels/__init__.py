"""Array-only numerics that several methods share."""
