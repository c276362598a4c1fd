"""How good a model is on labelled rows, in one pass."""
