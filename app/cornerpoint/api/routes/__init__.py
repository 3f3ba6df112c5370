"""One module of routes for each use of the service."""
