"""DeMix: tumour share from expression, given normal samples."""
