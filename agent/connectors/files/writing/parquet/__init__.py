"""Parquet: one whole file for an input that ends, and a folder of parts for an input that never does."""
