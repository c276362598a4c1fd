"""Showing a fitted model to people."""
