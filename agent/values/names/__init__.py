"""Headers and field names, as words that can be compared."""
