import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import sparkwalk
from graphs import QUICK, matrix_of, planted, published, write_edges
from sparkwalk import InputError


def exported(what, out, **options):
    sparkwalk.export(what, out, out.parent / what, **options)
    return pd.read_parquet(out.parent / what)


def test_walks_follow_the_arcs_in_the_users_ids(tmp_path, out):
    arcs = {("a", "b"), ("b", "c"), ("c", "a"), ("c", "end")}
    sparkwalk.walk(write_edges(tmp_path / "e.csv", sorted(arcs)), out, directed=True, **QUICK)
    walks = exported("walks", out)["walk"]
    assert len(walks) == 16
    assert {step for walk in walks for step in itertools.pairwise(walk)} == arcs
    assert all(len(walk) == 20 or walk[-1] == "end" for walk in walks)


def test_samples_are_the_windows_of_the_walks_in_either_form(communities, out):
    sparkwalk.sample(communities[0], out, **QUICK | {"window": 1})
    steps = [step for walk in exported("walks", out)["walk"] for step in itertools.pairwise(walk)]
    implicit, stored = (exported("samples", out, store_samples=store) for store in (False, True))
    assert list(implicit) == ["centre", "context", "sign", "weight"]
    assert implicit.value_counts().sort_index().equals(stored.value_counts().sort_index())
    ones = implicit[implicit["sign"] == 1]
    assert Counter(zip(ones["centre"], ones["context"])) == Counter(steps + [step[::-1] for step in steps])
    assert set(ones["weight"]) == {1}


@pytest.mark.parametrize(
    "edges",
    [[(0, leaf) for leaf in range(1, 64)], [*planted(60, 2, 0, 0.3), (100, 101)]],
    ids=["star", "components"],
)
def test_noise_weight_follows_frequency_to_the_three_quarters(tmp_path, out, edges):
    options = QUICK | {"walk": "rw", "walks_per_node": 60, "shards": 8, "negatives": 5}
    sparkwalk.sample(write_edges(tmp_path / "e.csv", edges), out, **options)
    share = pd.Series(np.concatenate(exported("walks", out)["walk"])).value_counts().sort_index() ** 0.75
    share /= share.sum()
    samples = exported("samples", out)
    ones, noise = samples[samples["sign"] == 1], samples[samples["sign"] == -1]
    assert list(noise.groupby("context")["weight"].sum() / (5 * len(ones))) == pytest.approx(
        list(share), rel=0.07
    )
    assert list(noise.groupby("centre")["weight"].sum()) == pytest.approx(
        list(5 * ones.groupby("centre").size()), rel=0.02
    )
    # A centre meets all the noise, and not only that of the shards where its own contexts lie.
    assert noise[noise["centre"] == edges[-1][1]]["context"].nunique() == len(share)


def test_gensim_reads_the_word2vec_file_to_the_bit(communities, tmp_path, out):
    sparkwalk.embed(communities[0], out, **QUICK)
    sparkwalk.export("word2vec", out, tmp_path / "vectors.txt")
    table, loaded = published(out), KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt")
    assert np.array_equal(loaded[list(map(str, table["id"].to_pylist()))], matrix_of(table))


def test_exports_refuse_what_would_lose_something(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [("New York", "Rome")], "source,target")
    sparkwalk.embed(edges, out, **QUICK)
    sparkwalk.export("walks", out, out / "walks")
    for what, place, message in [
        ("word2vec", "v.txt", "'New York'"),
        ("word2vec", "e.csv", "exists already"),
        ("walks", "out/embeddings", "for a run's vectors"),
        ("samples", "out/walks", "holds walks"),
        ("word2vec", "e.csv/x", "is a file"),
        ("walks", ".", "did not write"),
    ]:
        with pytest.raises(InputError, match=message):
            sparkwalk.export(what, out, tmp_path / place)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["e.csv", "out"]
