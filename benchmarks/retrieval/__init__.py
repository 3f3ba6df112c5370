"""Retrieval quality, found masks and turned photographs."""
