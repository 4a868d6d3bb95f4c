"""The report on the claims of both papers."""
