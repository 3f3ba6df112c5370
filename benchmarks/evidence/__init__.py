"""What the evidence is worth, what it costs, and what a fit does for new lesions."""
