"""PostgreSQL, as an output."""
