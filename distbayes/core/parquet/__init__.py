"""Finding and reading parquet files, for any engine."""
