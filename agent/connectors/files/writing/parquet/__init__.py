"""A folder of Parquet parts, for an input that never ends."""
