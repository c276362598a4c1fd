"""Weighted KDB, which docs/weighted-kdb.md describes. Start at `model`.

`sample` draws a bounded sample of the rows, `learning` chooses and weighs chains on it, and `chains` counts and
scores them.
"""
