"""Figures 4, 5 and 6: the breast cancer study."""
