"""The tumour's share of a sample, and its own profile."""
