"""Markov chain Monte Carlo, the posterior object, diagnostics and storage."""
