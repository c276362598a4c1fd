"""A plain description of a model's scores, and the scorers that run it on the kernels."""
