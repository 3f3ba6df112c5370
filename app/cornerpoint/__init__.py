"""Finds the diagnosed skin lesions most like a dermoscopy image."""
