"""A pipeline as it is written."""
