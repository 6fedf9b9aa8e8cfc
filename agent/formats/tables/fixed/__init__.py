"""Fixed-width and space-aligned tables."""
