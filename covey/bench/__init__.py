"""Benchmarks, and their reports."""
