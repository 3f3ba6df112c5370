"""Scores and distances, as text and as files."""
