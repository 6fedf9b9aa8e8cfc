"""The routes, and the parameters that they take."""
