"""The places that records come from and events go to."""
