"""What one column is: its type, its statistics and its meaning."""
