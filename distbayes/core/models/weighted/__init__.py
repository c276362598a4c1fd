"""Weighted KDB: a `sample` of the rows, `chains` of class counts, and the `learning` that picks and weighs them."""
