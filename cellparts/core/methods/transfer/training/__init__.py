"""Training a transfer model on samples that have both RNA and methylation."""
