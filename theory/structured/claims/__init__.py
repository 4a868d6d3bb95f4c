"""The claims of the second paper, whose displayed formulas are all reconstructed."""
