"""Searching again with a clinician's votes."""
