"""The contraction study: posterior error against n, K₀, β and p."""
