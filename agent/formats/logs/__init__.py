"""Formats with a record on each line."""
