"""Rows as the core sees them: schemas, batches and canonical values."""
