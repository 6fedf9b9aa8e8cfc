"""The processes that do the service's work, and their supervision."""
