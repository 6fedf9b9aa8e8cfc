"""Parquet. Only `format` may be imported without pyarrow."""
