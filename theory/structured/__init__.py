"""Bayes structured linear models (Gao, van der Vaart and Zhou): the prior and its exact quantities."""
