"""CSV and TSV, as one format of scan."""
