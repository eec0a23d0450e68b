"""Each peer's own way to embed a graph. These import nothing of sparkwalk's, so that they run in any environment."""
