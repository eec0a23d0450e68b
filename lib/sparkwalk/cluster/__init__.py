"""Running work on Spark: sessions, tasks, and the barrier launch with its transports."""
