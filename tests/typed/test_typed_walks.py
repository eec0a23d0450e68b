from collections import Counter
from itertools import cycle, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import sparkwalk
from graphs import QUICK, ids_of, start
from shop import read, shop
from sparkwalk.kernels.walks import END
from sparkwalk.walks.stage import walk

WROTE = {(0, 0): 1, (0, 1): 3, (1, 1): 2, (1, 2): 1, (2, 2): 1, (2, 0): 4, (3, 0): 1}
ABOUT = {(0, 0): 1, (1, 0): 5, (1, 1): 2, (2, 1): 1, (4, 1): 1}
"""By paper. Paper 3 has no subject, and paper 4 no author."""
WEIGHTS = {
    way: weight
    for other, edges in (("author", WROTE), ("subject", ABOUT))
    for (paper, end), weight in edges.items()
    for way in [(f"paper:{paper}", f"{other}:{end}"), (f"{other}:{end}", f"paper:{paper}")]
}


def library(share=1):
    def table(edges):
        return pd.DataFrame(
            [(*ends, weight) for ends, weight in edges.items()], columns=["src", "dst", "weight"]
        )

    return {("paper", "author"): table(WROTE), ("paper", "subject"): {"path": table(ABOUT), "share": share}}


def walks_of(out, tables, **options):
    run, graph = start(tables, out, shards=4, **options)
    walks, keys = walk(run, graph), ids_of(graph)
    return [[keys[node] for node in row if node != END] for row in walks.read(range(walks.count))]


def kind(key):
    return key.partition(":")[0]


def assert_drawn_by(steps, chances):
    """`chances` has a weight for each step. Those from one node to one group must be in proportion."""
    assert set(steps) == set(chances)
    for group in {key[:-1] for key in chances}:
        seen, weights = np.array(
            [(steps[key], chances[key]) for key in chances if key[:-1] == group], float
        ).T
        assert len(seen) == 1 or chisquare(seen, weights / weights.sum() * seen.sum()).pvalue > 1e-4


@pytest.mark.parametrize("route", ["replicated", "partitioned"])
def test_a_metapath_step_goes_to_the_next_type_by_the_edges_weights(out, route):
    path = ["author", "paper", "subject", "paper"]
    options = {"metapath": [[*path, "author"]], "walks_per_node": 600, "walk_length": 7, "route": route}
    walks = walks_of(out, library(share=9), **options)
    cycles = [[own for own, _ in zip(cycle(path[first:] + path[:first]), range(7))] for first in range(4)]
    for nodes in filter(None, walks):
        (types,) = [own for own in cycles if own[: len(nodes)] == list(map(kind, nodes))]
        stuck = len(nodes) < 7 and not any(
            one == nodes[-1] and kind(other) == types[len(nodes)] for one, other in WEIGHTS
        )
        assert len(nodes) == 7 or stuck
    steps = Counter((one, kind(other), other) for nodes in walks for one, other in pairwise(nodes))
    assert_drawn_by(steps, {(one, kind(other), other): weight for (one, other), weight in WEIGHTS.items()})
    starts = Counter(nodes[0] for nodes in walks if nodes)
    assert starts == {one: 300 if one in ("paper:3", "paper:4") else 600 for one, _ in WEIGHTS}


def test_both_routes_take_the_same_walks_along_several_metapaths(tmp_path):
    paths = ["paper,author,paper", "subject,paper,subject"]
    one, other = (
        walks_of(tmp_path / route, library(), metapath=paths, route=route, walks_per_node=20, walk_length=6)
        for route in ("replicated", "partitioned")
    )
    assert one == other
    assert {frozenset(map(kind, nodes)) for nodes in one if nodes} == {
        frozenset(own.split(",")) for own in paths
    }


@pytest.mark.parametrize(("recipe", "trained"), [("graph", True), ("random", False)])
def test_a_type_on_no_metapath_is_trained_only_by_the_start_from_the_graph(out, recipe, trained):
    vectors = sparkwalk.embed(shop(), out, metapath="user,item,user", start=recipe, **QUICK)
    assert vectors.groupby("type")["trained"].agg(set).to_dict() == {
        "brand": {trained},
        "item": {True},
        "user": {True},
    }


def test_exported_walks_and_samples_name_the_types(tmp_path, out):
    sparkwalk.embed(library(), out, metapath="paper,author,paper", **QUICK)
    for what in ("walks", "samples", "word2vec"):
        sparkwalk.export(what, out, tmp_path / what)
    walks = [
        list(map("{}:{}".format, row["types"], row["walk"])) for row in read(tmp_path / "walks").to_pylist()
    ]
    assert {step for nodes in walks for step in pairwise(nodes)} == {
        way for way in WEIGHTS if "subject" not in str(way)
    }
    samples = read(tmp_path / "samples").to_pandas()
    assert set(samples["centre_type"]) == set(samples["context_type"]) == {"paper", "author"}
    assert {line.split()[0] for line in (tmp_path / "word2vec").read_text().splitlines()[1:]} == {
        one for one, _ in WEIGHTS
    }


@pytest.mark.parametrize("route", ["replicated", "partitioned"])
def test_a_default_step_shuns_leaves_and_hubs_and_balances_the_relations_by_their_shares(out, route):
    walks = walks_of(out, library(share=3), walks_per_node=600, walk_length=7, route=route)
    degree = Counter(one for one, _ in WEIGHTS)
    mean = {"author": np.mean(list(WROTE.values())), "subject": np.mean(list(ABOUT.values()))}
    relation = {way: kind(min(way, key=lambda key: kind(key) == "paper")) for way in WEIGHTS}
    damped = {
        way: weight / mean[relation[way]] * (1.02 - 1 / degree[way[1]]) / degree[way[1]] ** 0.5
        for way, weight in WEIGHTS.items()
    }
    totals = Counter()
    for way, weight in damped.items():
        totals[way[0], relation[way]] += weight
    chances = {
        way: weight / totals[way[0], relation[way]] ** 0.5 * (3 if relation[way] == "subject" else 1)
        for way, weight in damped.items()
    }
    assert_drawn_by(Counter(step for nodes in walks for step in pairwise(nodes)), chances)
