"""Which CpGs or genes differ between groups, and the gene sets that they fall in."""
