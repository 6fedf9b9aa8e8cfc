"""One pipeline for several files that hold the same records, each written a little differently."""
