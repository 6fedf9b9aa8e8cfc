"""Saying what a sample is, and writing the pipeline for it. `scrutinize.py` is the way in."""
