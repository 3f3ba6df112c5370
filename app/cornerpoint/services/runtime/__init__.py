"""What one process holds: the database, the collections in memory and their defaults."""
