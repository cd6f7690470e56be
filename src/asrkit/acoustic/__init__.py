"""Acoustic models: topologies, decision trees, and the scorers of their pdfs."""
