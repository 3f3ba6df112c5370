"""Timings and scores beside their peers. `python -m benchmarks --help` lists them."""
