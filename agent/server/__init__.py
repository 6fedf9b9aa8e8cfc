"""The HTTP service. Its own process only speaks HTTP; workers do the rest."""
