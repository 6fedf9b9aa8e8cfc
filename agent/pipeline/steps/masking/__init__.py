"""The `mask` step."""
