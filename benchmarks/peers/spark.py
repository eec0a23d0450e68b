"""Spark's own two: MLlib's Word2Vec on the given walks, and GraphFrames' random-walk embeddings."""

import sys
import time

import numpy as np
from graphframes import GraphFrame
from graphframes.graphframe import RandomWalkEmbeddings
from pyspark.ml.feature import Word2Vec
from pyspark.sql import DataFrame, SparkSession

from benchmarks.datasets import ROOT
from benchmarks.peers.trial import DIMENSIONS, WINDOW, Trial

_BATCH = 10


def mllib(spark: SparkSession, trial: Trial) -> DataFrame:
    walks = spark.read.text(trial.file(sys.argv[3])).selectExpr("split(value, ' ') AS walk")
    model = Word2Vec(
        vectorSize=DIMENSIONS,
        windowSize=WINDOW,
        minCount=0,
        numPartitions=trial.cores,
        seed=trial.seed,
        inputCol="walk",
    )
    return model.fit(walks).getVectors()


def graphframes(spark: SparkSession, trial: Trial) -> DataFrame:
    """By hash2vec, its fast model. Its other model is MLlib's, which can only be slower after these walks."""
    edges = spark.read.csv(trial.file("edges.tsv"), "src long, dst long", sep="\t")
    nodes = edges.selectExpr("explode(array(src, dst)) AS id").distinct()
    method = RandomWalkEmbeddings(GraphFrame(nodes, edges))
    method.set_rw_model(
        trial.file(f"graphframes-{trial.seed}"),
        num_walks_per_node=trial.walks_per_node,
        num_batches=trial.walk_length // _BATCH,
        walks_per_batch=_BATCH,
        restart_probability=0.0,
        seed=trial.seed,
    )
    method.set_hash2vec(context_size=WINDOW // 2, num_partitions=trial.cores, embeddings_dim=DIMENSIONS)
    method.unset_neighbors_aggregation()
    return method.run().select("id", "embedding")


if __name__ == "__main__":
    trial = Trial.given()
    properties = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.memory": "12g",
        "spark.driver.maxResultSize": "0",
        "spark.sql.shuffle.partitions": str(2 * trial.cores),
        "spark.jars": ",".join(map(str, ROOT.glob(".venv/ivy/jars/*graphframes*.jar"))),
    }
    session = SparkSession.builder.master(f"local[{trial.cores}]").config(map=dict(properties)).getOrCreate()
    start = time.perf_counter()
    ids, vectors = zip(*{"mllib": mllib, "graphframes": graphframes}[sys.argv[2]](session, trial).collect())
    trial.finish(ids, np.array([vector.toArray() for vector in vectors]), time.perf_counter() - start)
