"""Naive Bayes for matrices of counts: multinomial, complement and Bernoulli."""
