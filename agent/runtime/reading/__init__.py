"""Files and pipes that end, read as records or as a sample."""
