"""Running pipelines: on files, in supervised workers, and on a cluster."""
