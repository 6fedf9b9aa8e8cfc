"""Files, pipes and object stores."""
