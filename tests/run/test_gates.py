"""Gates catch a broken night, and stay until they are lifted."""

import shutil

import numpy as np
import pytest

import sparkwalk
from graphs import QUICK, planted, snapshot, write_edges
from sparkwalk import GateError
from sparkwalk.graph import lost

EDGES = np.array(planted(300, 3, seed=1))
SETTINGS = QUICK | {"walks_per_node": 10, "walk_length": 40}


@pytest.fixture(scope="module")
def earlier(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    sparkwalk.publish(communities[0], out, **SETTINGS)
    return out


def with_shuffled_ids(random):
    ids, chosen = np.arange(300), random.choice(300, 90, replace=False)
    ids[chosen] = random.permutation(chosen)
    return ids[EDGES]


@pytest.mark.parametrize(
    "night",
    [
        lambda _: EDGES[: len(EDGES) * 3 // 10],
        lambda random: random.permutation(EDGES)[::10],
        with_shuffled_ids,
    ],
    ids=["the first rows", "a random tenth", "shuffled ids"],
)
def test_a_warm_start_refuses_a_gutted_graph_before_it_trains(earlier, tmp_path, out, night):
    rows = night(np.random.default_rng(0))
    gone = set(map(frozenset, EDGES)) - set(map(frozenset, rows))
    with pytest.raises(
        GateError, match=rf"^{len(gone):,} of the earlier graph's {len(EDGES):,} .* max_lost=0\.25"
    ):
        sparkwalk.publish(write_edges(tmp_path / "e.csv", rows), out, warm_start=earlier)
    assert not {"embeddings", "walk"} & {file.name for file in out.rglob("*")}
    assert sparkwalk.publish(out, max_lost="none")["publish"]["rows"] == len(set(rows.flat))


@pytest.mark.parametrize("per_task", [10**6, 300])
@pytest.mark.parametrize("directed", [False, True])
def test_the_lost_share_is_that_of_the_sets(tmp_path, out, monkeypatch, directed, per_task):
    monkeypatch.setattr(lost, "EDGES_PER_TASK", per_task)
    first, second = np.random.default_rng(0).integers(40, size=(2, 700, 2)).tolist()
    second.append(["text", 1])  # so the ids change their type
    old, new = (
        {(tuple if directed else frozenset)(row) for row in rows if row[0] != row[1]}
        for rows in (first, second)
    )
    options = QUICK | {"directed": directed, "max_lost": 1, "shards": 4}
    sparkwalk.publish(write_edges(tmp_path / "1.csv", first), out, **options)
    facts = sparkwalk.publish(write_edges(tmp_path / "2.csv", second), out, **options)["lost"]
    assert (facts["earlier_edges"], facts["gone"]) == (len(old), len(old - new))


def test_recorded_gates_outlast_new_edges_until_they_are_lifted(communities, tmp_path, out):
    sparkwalk.publish(communities[0], out, labels=communities[1], min_f1=0.9, repeats=1, **SETTINGS)
    before, random = snapshot(out / "embeddings"), np.random.default_rng(0)
    noise = write_edges(tmp_path / "noise.csv", random.permutation(300)[EDGES])
    sparkwalk.evaluate_ranking(noise, out, hide=0, **SETTINGS)
    with pytest.raises(GateError, match=r"max_lost=0\.25"):
        sparkwalk.publish(noise, out, **SETTINGS)
    with pytest.raises(GateError, match=r"min_f1=0\.9"):
        sparkwalk.publish(noise, out, max_lost="none", repeats=1, **SETTINGS)
    with pytest.raises(GateError, match="max_lost"):  # it was lifted for those edges only
        sparkwalk.publish(noise, out, **SETTINGS)
    assert snapshot(out / "embeddings") == before
    sparkwalk.publish(noise, out, min_f1="none", **SETTINGS)
    assert sparkwalk.publish(communities[0], out, **SETTINGS)["publish"]["rows"] == 300


def test_gates_outlast_a_damaged_record(communities, tmp_path, out):
    sparkwalk.publish(communities[0], out, max_lost=0.1, **QUICK)
    (out / "recorded.json").write_text("")
    with pytest.raises(GateError, match=r"max_lost=0\.1"):
        sparkwalk.publish(write_edges(tmp_path / "e.csv", EDGES[300:]), out, **QUICK)


def test_warm_vectors_must_fit_their_own_edges(communities, earlier, tmp_path, out):
    summary = sparkwalk.publish(communities[0], out, warm_start=earlier, min_auc=0.6)
    assert summary["gate-fit"]["fit"] > summary["gate-links"]["score"] > 0.6

    # A cold model learns these edges well. The warm one has hardly moved from vectors that mean nothing here.
    shutil.rmtree(out)
    others = write_edges(tmp_path / "e.csv", np.random.default_rng(0).permutation(300)[EDGES])
    options = {
        "min_auc": 0.6,
        "max_lost": "none",
        "warm_share": 0.01,
        "walks_per_node": 100,
        "walk_length": 4,
    }
    with pytest.raises(GateError, match=r"fit their own edges .* only 0\.5"):
        sparkwalk.publish(others, out, warm_start=earlier, **options)
    assert not (out / "embeddings").exists()
