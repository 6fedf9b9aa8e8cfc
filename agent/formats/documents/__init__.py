"""Formats whose records nest."""
