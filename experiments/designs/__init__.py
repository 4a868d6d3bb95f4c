"""True factor matrices, and the trees that each prior is given for them."""
