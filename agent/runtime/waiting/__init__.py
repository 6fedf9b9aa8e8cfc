"""A feed's failures, which wait under --state until they are replayed or discarded."""
