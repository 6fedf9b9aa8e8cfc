"""Syslog over TCP and UDP, as an input."""
