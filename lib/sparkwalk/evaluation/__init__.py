"""How good the vectors are: splits, classifiers and metrics, as Spark jobs over the shards."""
