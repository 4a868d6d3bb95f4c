"""Tables 1 and 2 of the paper: the replicates, the published numbers, and the claims made from them."""
