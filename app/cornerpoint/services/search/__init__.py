"""Finding the nearest cases."""
