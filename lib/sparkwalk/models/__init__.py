"""The models. Each is handed its pairs, its transport and a progress callback, and knows nothing of Spark."""
