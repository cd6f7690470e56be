"""Placing the boundaries of an alignment more finely than its frames, and as a user marks them."""
