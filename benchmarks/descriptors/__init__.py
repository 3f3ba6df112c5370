"""The time from a photograph to its diagrams and vectors."""
