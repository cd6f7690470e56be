"""Recognition and alignment with a finished model, and the Python API on top of them."""
