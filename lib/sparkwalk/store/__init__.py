"""The run folder: its manifests, and the files through which stages meet."""
