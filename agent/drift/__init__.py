"""How a feed has changed since its sample, and the pipeline revised for that."""
