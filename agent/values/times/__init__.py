"""Dates and times: their names, zones and formats."""
