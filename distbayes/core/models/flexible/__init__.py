"""Flexible naive Bayes: a bounded sample of each numeric feature, and the kernel densities built on it."""
