"""The tails, masses and posterior probabilities that the first paper's claims speak of."""
