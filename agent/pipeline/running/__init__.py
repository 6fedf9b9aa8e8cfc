"""Running a pipeline on batches, and accounting for every record."""
