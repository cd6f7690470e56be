"""The parts of the benchmark of sentences with an open vocabulary."""
