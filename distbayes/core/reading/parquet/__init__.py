"""Parquet, as one format of scan."""
