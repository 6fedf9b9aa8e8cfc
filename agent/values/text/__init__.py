"""Patterns in text: regular expressions, `key=value` pairs and escapes."""
