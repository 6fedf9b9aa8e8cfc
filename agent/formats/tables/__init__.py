"""Tables of text, and what they share with worksheets."""
