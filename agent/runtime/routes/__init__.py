"""One feed into several outputs. Its engine puts events into a queue for each, and each has an engine of its own."""
