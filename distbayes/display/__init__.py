"""Showing models and progress to people."""
