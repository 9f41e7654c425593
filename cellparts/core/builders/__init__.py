"""Panel builders and trained models."""
