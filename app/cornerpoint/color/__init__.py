"""The oblique basis of a color space, and the distances between histograms in it."""
