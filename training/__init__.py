"""Trains the three networks of a preset: the mask finder, the backbone and the diagram network."""
