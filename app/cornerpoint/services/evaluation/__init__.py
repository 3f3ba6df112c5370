"""Scoring retrieval on labeled cases, and fitting default weights."""
