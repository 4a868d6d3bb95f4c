"""The figures, tables and text of the contraction study."""
