"""The agent as a library. It runs the same engine as the service and the command."""
