"""Outputs with `partition_by`: a folder for each value of some fields."""
