"""Chains: their counts, the estimates that follow from those, and their scores."""
