"""The path sums and the network, against matrix products."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.paths import COMMON_NEIGHBOURS, RESOURCE_ALLOCATION, Lists, new_reach
from sparkwalk.kernels.shortlists import (
    COSINE,
    HIDDEN_UNITS,
    THREE_STEPS,
    Asking,
    Offer,
    describe,
    new_shortlists,
    score_shortlists,
)
from sparkwalk.predict.ranker.network import Network, gradients


def lists_of(graph, vectors):
    matrix = nx.to_scipy_sparse_array(graph, range(len(graph)), format="csr")
    marks = np.zeros((matrix.nnz, 0), np.uint8)
    return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), marks, vectors)


def shortlists_of(lists, rows):
    nodes, rows = len(lists.starts) - 1, np.array(rows, np.int32)
    traits, offer = (
        np.zeros((nodes, 1), np.float32),
        Offer(np.ones((1, nodes), bool), np.full((1, 1), NONE, np.int32)),
    )
    result, reach = new_shortlists(len(rows), offer, 1), new_reach(nodes, 0)
    asking = Asking(lists, traits, rows, rows, np.full((len(rows), 1), NONE, np.int32))
    describe(lists, traits, False, offer, asking, reach, result)
    assert not any(own.any() for own in (reach.place, reach.two, reach.three, reach.flags))
    return result


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(30, 200), st.integers(1, 9))
def test_the_features_are_shares_of_the_path_sums_and_cosines(seed, edges, dimensions):
    graph = nx.gnm_random_graph(40, edges, seed)
    vectors = np.random.default_rng(seed).integers(-40, 40, (40, dimensions), np.int8)
    result, joined = shortlists_of(lists_of(graph, vectors), range(40)), nx.to_numpy_array(graph, range(40))
    walk, cosines = (
        joined / np.maximum(1, joined.sum(axis=1, keepdims=True)),
        vectors @ vectors.T.astype(int) / 127**2,
    )
    allocated = joined @ walk * (1 - np.eye(40))
    sums = {COMMON_NEIGHBOURS: joined @ joined, RESOURCE_ALLOCATION: allocated, THREE_STEPS: allocated @ walk}
    for node in range(40):
        found, features = (own[node, : result.counts[node]] for own in (result.nodes, result.features))
        near = nx.single_source_shortest_path_length(graph, node, 3)
        assert sorted(found) == sorted(other for other, steps in near.items() if steps > 1)
        for lane, expected in sums.items():
            shares = expected[node, found] / max(1e-9, expected[node, found].max(initial=0))
            assert features[:, lane] ** 2 == pytest.approx(shares, abs=1e-5)
        if len(found):
            around = cosines[np.ix_(found, list(graph[node]))]
            expected = np.column_stack([cosines[node, found], around.mean(axis=1), around.max(axis=1)])
            assert features[:, COSINE : COSINE + 3] == pytest.approx(expected, abs=1e-5)


def test_a_hub_and_its_leaves_have_short_lists():
    graph = nx.complete_bipartite_graph(3, 40_000)
    result = shortlists_of(lists_of(graph, np.zeros((len(graph), 0), np.int8)), [0, 3, 40_000])
    assert result.counts.tolist() == [2, 96, 96]


def test_scores_divide_the_expected_links_by_a_softmax_of_the_network():
    random = np.random.default_rng(0)
    result = shortlists_of(lists_of(nx.karate_club_graph(), np.zeros((34, 0), np.int8)), [0, 11])
    layer = random.normal(0, 0.2, (result.features.shape[2] + 1, HIDDEN_UNITS)).astype(np.float32)
    output, scores = (
        random.normal(size=HIDDEN_UNITS).astype(np.float32),
        np.zeros(result.nodes.shape, np.float32),
    )
    score_shortlists(result, layer, output, np.array([3.0, 0.5]), scores)
    for query, expected in enumerate([3, 0.5]):
        own = slice(result.counts[query])
        weights = np.exp(np.maximum(result.features[query, own] @ layer[:-1] + layer[-1], 0) @ output)
        assert scores[query, own] / (1 - scores[query, own]) == pytest.approx(
            expected * weights / weights.sum(), rel=1e-3
        )


def test_the_gradients_are_those_of_finite_differences():
    random = np.random.default_rng(0)
    network, inputs = (
        Network(random.normal(size=(3, 4)), random.normal(size=4)),
        random.normal(size=(5, 6, 3)),
    )

    def loss():
        scores = np.maximum(inputs @ network.layer, 0) @ network.output
        return np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[:, 0])

    for weights, gradient in zip(network, gradients(network, inputs)):
        for index in np.ndindex(weights.shape):
            before = loss()
            weights[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-5)
