"""Deciding a column's type: text, a code, a number in some notation, or a boolean."""
