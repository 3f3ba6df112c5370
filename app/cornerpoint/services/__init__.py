"""The use cases, a folder a subject. Each owns its transaction."""
