"""A table in a database, as an output. What differs between PostgreSQL and SQLite is behind `Database`."""
