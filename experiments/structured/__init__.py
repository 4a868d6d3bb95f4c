"""Experiments on Bayes structured linear models."""
