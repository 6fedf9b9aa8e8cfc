"""Numbers: reading them from text and computing with them, both exactly."""
