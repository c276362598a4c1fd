"""Choosing chains on the sample, and fitting the weights of their links."""
