"""SQLite, as an output."""
