"""Per-class counts over sets of features."""
