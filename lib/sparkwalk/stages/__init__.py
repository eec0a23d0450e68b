"""The stages. Each reads the one before, applies a kernel to each part, writes, and commits."""
