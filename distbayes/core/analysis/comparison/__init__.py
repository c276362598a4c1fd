"""Cross-validation in which all the models and folds share their passes over the data."""
