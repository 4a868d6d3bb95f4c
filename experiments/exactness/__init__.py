"""Checks that the samplers draw from the posterior. Each returns a p-value for that."""
