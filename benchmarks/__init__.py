"""Measurements that take any repository. Run one with `python -m benchmarks.NAME`."""
