"""Scoring translations. Everything here works on strings and knows no model."""
