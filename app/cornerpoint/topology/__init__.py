"""Persistence diagrams, their vectors and their distances: arrays in, arrays out."""
