"""Bounded summaries of raw columns, from which their cuts and categories are chosen."""
