"""What one column is: its type, its profile and its meaning."""
