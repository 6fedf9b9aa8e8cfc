"""Running users' nodes."""
