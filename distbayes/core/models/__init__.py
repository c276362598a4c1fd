"""The classifiers: for each, its settings, its learner and its scorer."""
