"""IDAT pairs and their manifests, read as a cohort."""
