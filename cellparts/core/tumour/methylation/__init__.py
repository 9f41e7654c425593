"""The tumour share of a sample from its betas alone, and the tumour's own methylation."""
