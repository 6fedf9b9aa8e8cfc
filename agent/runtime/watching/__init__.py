"""Telling the operator how feeds are doing."""
