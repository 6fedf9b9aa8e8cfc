"""The top of a table: its title, its header and its first row."""
