"""`agent enrich`."""
