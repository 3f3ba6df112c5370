"""A lesion over time."""
