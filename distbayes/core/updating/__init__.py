"""New models from old ones: with rows added, rows forgotten, or another model's rows."""
