"""Events as Arrow's typed columns and back, for Parquet and for data frames."""
