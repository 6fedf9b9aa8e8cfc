"""The agent as a Python library, on the same engine as the service and the command."""
