"""MCMC for Bayes structured linear models: one driver, and a few families of moves."""
