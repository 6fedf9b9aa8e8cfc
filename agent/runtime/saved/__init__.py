"""The saved pipelines: their folder, their versions, and what is known about each."""
