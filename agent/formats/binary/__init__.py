"""Files whose records come with their types."""
