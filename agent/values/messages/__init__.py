"""Free text: its whole values, their names, and the templates that messages share."""
