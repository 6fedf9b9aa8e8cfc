"""Benchmarks and the soak. All load goes to loopback, and is bounded in count and time."""
