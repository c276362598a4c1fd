"""A bounded sample of the rows, which is right under weights, repeats and rare classes."""
