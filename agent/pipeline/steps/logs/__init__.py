"""The steps for logs of several layouts, and for their messages."""
