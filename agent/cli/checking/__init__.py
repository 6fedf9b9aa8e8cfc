"""`agent test` and `agent trace`, which show what a pipeline makes of known records."""
