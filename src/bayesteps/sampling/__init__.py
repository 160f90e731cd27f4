"""Draws, one-dimensional densities, importance sampling and tests of samplers."""
