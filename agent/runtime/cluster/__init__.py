"""Running a pipeline on Dask."""
