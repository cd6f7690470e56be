"""Mixtures of diagonal Gaussians."""
