"""Backups: the archive format, and writing and reading it."""
