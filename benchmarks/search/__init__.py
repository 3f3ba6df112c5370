"""Exact search of large collections, beside FAISS and pgvector."""
