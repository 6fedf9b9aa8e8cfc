"""Grouping events by their time."""
