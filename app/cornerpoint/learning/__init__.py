"""Weights from votes and from diagnoses, and the scores that judge them."""
