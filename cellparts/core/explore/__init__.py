"""Ways to look at a result: composition views, one patient, and principal components."""
