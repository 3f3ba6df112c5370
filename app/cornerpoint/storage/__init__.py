"""The tables, and the queries on them."""
