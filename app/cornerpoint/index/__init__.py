"""The cases of a collection in memory, and the exact search among them."""
