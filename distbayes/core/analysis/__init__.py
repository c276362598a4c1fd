"""Reports on a fitted model: what it is, and how good it is."""
