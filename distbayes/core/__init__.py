"""Aggregates, encodings, structure learning and scoring. Nothing here knows an engine."""
