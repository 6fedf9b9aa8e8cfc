"""Scrutinizing towards a target: the fields that the user wants the events to have."""
