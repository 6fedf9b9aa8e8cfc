"""Finding out how a sample is to be read: each format proposes readings, and one judge weighs them."""
