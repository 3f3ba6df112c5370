"""Exporting, restoring and rebuilding whole collections."""
