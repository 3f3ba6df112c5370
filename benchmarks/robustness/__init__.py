"""The service under kills, bad requests and long load."""
