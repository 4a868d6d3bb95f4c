"""The warm-up search for a good start. It is free to break detailed balance."""
