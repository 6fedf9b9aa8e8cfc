"""The `map` step: giving events the fields of a target."""
