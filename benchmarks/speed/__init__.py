"""Everyday calls, commands and the review page."""
