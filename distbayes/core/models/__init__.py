"""The classifiers, one family to a file or folder. Each learns, states its scores, and saves its parts."""
