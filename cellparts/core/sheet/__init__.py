"""The sample sheet: its cells, its match to the samples, and what its columns mean."""
