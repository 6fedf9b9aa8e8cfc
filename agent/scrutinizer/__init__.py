"""Saying what a sample is, and writing the pipeline for it."""

from agent.scrutinizer.scrutinize import scrutinize

__all__ = ["scrutinize"]
