"""Running a pipeline over files: in this process, or on a Dask cluster."""
