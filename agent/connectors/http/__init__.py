"""Outputs that are posted to: any URL, and Elasticsearch."""
