"""Figures and pages for Bayes structured linear models."""
