"""Bottleneck and color distances: their speed, and how they retrieve."""
