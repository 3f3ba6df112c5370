"""A search as a page for the patient's record."""
