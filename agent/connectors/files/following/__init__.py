"""Knowing a followed file again, after it has grown, been rotated or gone."""
