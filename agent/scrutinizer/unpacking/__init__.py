"""Finding the fields inside fields."""
