"""Field paths, and the one model of types."""
