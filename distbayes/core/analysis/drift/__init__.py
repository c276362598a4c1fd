"""How far new rows have moved from those that a model was fitted on, feature by feature and with no labels."""
