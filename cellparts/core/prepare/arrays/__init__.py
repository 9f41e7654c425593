"""From the intensities of Illumina methylation arrays to betas and measures of quality."""
