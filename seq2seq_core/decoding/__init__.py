"""Turning next-token probabilities into whole outputs. Knows a model only through its interface."""
