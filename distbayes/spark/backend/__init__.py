"""Running aggregates and outputs over Spark's partitions. Nothing here knows a model."""
