"""Writing and reading cases."""
