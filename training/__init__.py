"""Trains the network that finds lesions. docs/photographs.md says how to run it."""
