"""The claims of the first paper, one module for each part of its argument."""
