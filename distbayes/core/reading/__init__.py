"""Finding files and reading them as Arrow tables, for any engine."""
