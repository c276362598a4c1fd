"""The scikit-learn estimators, and how they choose a backend for their input."""
