"""The `pyspark.ml` estimator and model, and their Params."""
