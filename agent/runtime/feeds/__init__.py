"""Feeds: inputs that never end, each through a pipeline into an output."""
