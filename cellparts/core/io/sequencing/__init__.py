"""Methylation calls by position on the genome, read as betas at the probes of an array."""
