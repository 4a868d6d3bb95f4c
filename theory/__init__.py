"""The model, its exact quantities, the bounds and the claims."""
