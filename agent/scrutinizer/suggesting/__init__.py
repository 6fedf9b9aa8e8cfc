"""Writing the steps that a sample calls for, and proving them on that sample."""
