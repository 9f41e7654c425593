"""Tumours from RNA: InstaPrism, our own tumour share, and each cell type's expression."""
