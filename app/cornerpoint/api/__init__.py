"""The HTTP interface: routes, schemas, errors and access. No SQL and no mathematics."""
