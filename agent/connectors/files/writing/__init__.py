"""Files and folders as outputs."""
