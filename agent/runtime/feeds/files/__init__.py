"""The inputs that a feed reads by itself: a growing file, or a folder that fills."""
