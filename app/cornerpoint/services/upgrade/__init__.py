"""Moving a collection to another preset in place, while it serves and takes writes."""
