"""Compiled loops that take and return arrays, and know nothing of Spark or files."""
