"""The HTTP service. The server's process only speaks HTTP; workers do the rest."""
