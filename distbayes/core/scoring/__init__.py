"""From raw counts to log scores: smoothing, and the tables that the kernels look up."""
