"""Continuous features: moments, the bounded sample, and the kernel densities built on it."""
