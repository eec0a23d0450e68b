"""GRAPE's skip-gram, with no cap on neighbours. It walks as it trains, so its seconds hold both."""

import time

from ensmallen import Graph, models

from benchmarks.peers.trial import DIMENSIONS, NEGATIVES, WINDOW, Trial

trial = Trial.given()
graph = Graph.from_csv(
    directed=False,
    edge_path=trial.file("edges.tsv"),
    edge_list_separator="\t",
    edge_list_header=False,
    sources_column_number=0,
    destinations_column_number=1,
)
model = models.SkipGram(
    embedding_size=DIMENSIONS,
    window_size=WINDOW // 2,  # it takes the whole window, where word2vec draws a reach
    number_of_negative_samples=NEGATIVES,
    iterations=trial.walks_per_node,
    walk_length=trial.walk_length,
    max_neighbours=graph.get_maximum_node_degree() + 1,
    epochs=1,
    random_state=trial.seed,
    verbose=False,
)
start = time.perf_counter()
centres, _ = model.fit_transform(graph)
trial.finish(graph.get_node_names(), centres, time.perf_counter() - start)
