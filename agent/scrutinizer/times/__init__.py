"""Whether a column holds dates or times, and what they leave open."""
