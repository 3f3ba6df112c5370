"""Bringing a collection up to date with a planned import, over HTTP."""
