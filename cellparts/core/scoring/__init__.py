"""Estimates against a truth, or against each other."""
