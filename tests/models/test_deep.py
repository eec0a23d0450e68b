import numpy as np
import pandas as pd
import pytest
from pyspark import cloudpickle

import sparkwalk
from graphs import QUICK, ids_of, matrix_of, planted, published, start, write_edges
from sparkwalk import InputError
from sparkwalk.engine import run
from sparkwalk.evaluate.classes import split
from sparkwalk.store.checkpoints import Checkpoints


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Paths of mixed depth under `node % 3`. Some nodes have two, and the last 20 have none."""
    rows = [(node, f"c{node % 3}" + f"/{node % 2}" * (node % 5 > 0)) for node in range(280)]
    rows += [(node, "extra/deep/er") for node in range(0, 280, 9)]
    return write_edges(tmp_path_factory.mktemp("paths") / "paths.csv", rows)


@pytest.fixture(params=["sdne", "hlane"])
def model(request, words, paths):
    sdne = {"model": "sdne", "layers": "24,20", "sampled_columns": 50}
    hlane = {"model": "hlane", "features": words, "labels": paths, "label_separator": "/"}
    return {"batch_size": 64, "dimensions": 16} | (sdne if request.param == "sdne" else QUICK | hlane)


def test_workers_take_the_same_steps_as_one_and_a_shape_repeats(communities, tmp_path, model):
    shapes = [{}, {}, {"workers": 2, "transport": "horovod"}, *[{"workers": 3, "transport": "torch"}] * 2]
    vectors = []
    for index, shape in enumerate(shapes):
        summary = sparkwalk.publish(
            communities[0], tmp_path / str(index), epochs=2, threads=1, **model, **shape
        )
        assert summary["train"]["transport"] == shape.get("transport")
        vectors.append(matrix_of(published(tmp_path / str(index))))
    assert np.array_equal(vectors[0], vectors[1])
    assert np.array_equal(vectors[3], vectors[4])
    assert max(np.abs(other - vectors[0]).max() for other in vectors) < 1e-4 < vectors[0].std(axis=0).min()


class Interrupted(Checkpoints):
    def commit(self, mark, note):
        super().commit(mark, note)
        if mark.step == 7 and (self.place(mark) / "network.npz").exists():  # and not one of HLANE's skip-gram
            raise RuntimeError("the machine was lost")


def test_an_interrupted_run_resumes_to_the_same_bits(communities, tmp_path, out, monkeypatch, model, request):
    cloudpickle.register_pickle_by_value(request.module)
    options = model | {"epochs": 3, "threads": 1, "checkpoint_interval": 0}
    with monkeypatch.context() as patch:
        patch.setattr(run, "Checkpoints", Interrupted)
        with pytest.raises(Exception, match="the machine was lost"):
            sparkwalk.publish(communities[0], out, **options)
    assert sparkwalk.publish(out)["train"]["resumed_at"] == 7
    assert not list(out.glob("checkpoints/*"))
    sparkwalk.publish(communities[0], tmp_path / "whole", **options)
    assert published(out).equals(published(tmp_path / "whole"))


@pytest.mark.parametrize("directed", [False, True])
def test_sdne_embeds_a_new_node_as_it_did_an_old_one_with_the_same_edges(tmp_path, out, directed):
    rows = [(a, b, 1 + (a + b) % 4) for a, b in planted(150, 3, 0, 0.2)]
    edges = write_edges(tmp_path / "e.csv", [*rows, (999, 999, 1)])
    sparkwalk.embed(edges, out, model="sdne", layers=32, dimensions=8, epochs=20, directed=directed)
    twins = [
        tuple(f"new{end}" if end == old else end for end in row[:2]) + row[2:]
        for old in (70, 149)
        for row in rows
        if old in row[:2]
    ]
    sparkwalk.encode(
        write_edges(tmp_path / "new.csv", [*twins, ("far", "away", 1), (1, 2, 1)]), out, tmp_path / "new"
    )
    new, old = pd.read_parquet(tmp_path / "new").set_index("id"), published(out)
    assert new["trained"].to_dict() == {"new70": True, "new149": True, "far": False, "away": False}
    assert np.stack(new["vector"][["new70", "new149"]]) == pytest.approx(matrix_of(old)[[70, 149]], abs=1e-5)
    assert old["trained"].to_pylist() == [True] * 150 + [False]


def test_sdne_reconstructs_a_small_graph_at_its_defaults(communities, out):
    assert sparkwalk.evaluate_ranking(communities[0], out, model="sdne", hide=0)["map"] > 0.9


def test_hlane_publishes_each_level_and_flags_the_labels_that_it_saw(communities, words, paths, out):
    options = {"model": "hlane", "features": words, "labels": paths, "label_separator": "/", "epochs": 2}
    rows = sparkwalk.embed(communities[0], out, **QUICK, **options).orderBy("id").toPandas()
    assert list(rows) == ["id", "vector", "trained", "levels", "labels_seen"]
    as_features = {"model": "gevi-v1", "features": out / "embeddings", "feature_columns": "vector"}
    with pytest.raises(InputError, match="`features` vectors were trained on labels"):
        sparkwalk.evaluate_classes(out, **as_features)
    with pytest.raises(InputError, match="may have seen the hidden edges"):
        sparkwalk.evaluate_links(out, **as_features)
    assert list(rows["labels_seen"]) == [True] * 280 + [False] * 50
    assert np.array([np.stack(levels) for levels in rows["levels"]]).shape == (330, 3, 16)
    assert rows["trained"].all()
    with pytest.raises(InputError, match="were trained on labels"):
        sparkwalk.evaluate_classes(out, initial=out)
    result = sparkwalk.evaluate_classes(out, repeats=1, epochs=60)
    assert result["level_1_micro_f1"]["0.8"] > 0.9
    assert {"level_2_micro_f1", "level_3_micro_f1"} < set(result.means)


def test_test_labels_do_not_reach_hlane_and_shuffled_labels_score_at_chance(communities, words, tmp_path):
    ids = np.array(ids_of(start(communities[0], tmp_path / "plain")[1]))
    training = set(ids[split(300, 0.5, 0, 0).training.holds(np.arange(300))].tolist())
    shuffled = np.random.default_rng(0).permutation(300) % 3

    def evaluate(name, label_of):
        labels = write_edges(tmp_path / f"{name}.csv", [(node, label_of(node)) for node in range(300)])
        options = {"model": "hlane", "features": words, "labels": labels, "train_ratio": 0.5, "repeats": 1}
        result = sparkwalk.evaluate_classes(communities[0], tmp_path / name, **QUICK, **options)
        tables = [pd.read_parquet(file) for file in (tmp_path / name).glob("stages/train/*/part-*")]
        rows = pd.concat(table for table in tables if "levels" in table).sort_values("id")
        assert set(rows["id"][rows["labels_seen"]]) == training
        return result["micro_f1"]["0.5"], np.stack(rows["vector"])

    score, vectors = evaluate("true", lambda node: node % 3)
    assert score > 0.95
    assert np.array_equal(
        evaluate("changed", lambda node: node % 3 if node in training else -(node % 7))[1], vectors
    )
    assert evaluate("shuffled", lambda node: shuffled[node])[0] == pytest.approx(1 / 3, abs=0.1)


def test_hlane_starts_from_any_model_or_table(communities, spark, tmp_path, out):
    noise = write_edges(tmp_path / "f.csv", list(enumerate(np.random.default_rng(0).random(300))))
    options = {
        "dimensions": 16,
        "model": "hlane",
        "features": noise,
        "labels": communities[1],
        "repeats": 1,
        "epochs": 60,
    }
    table = spark.range(300).selectExpr("id", "array(id % 3 * 1D, id % 2 * 1D) AS vector")
    assert sparkwalk.evaluate_classes(communities[0], out, initial=table, **options)["micro_f1"]["0.8"] > 0.9
    with pytest.raises(InputError, match="may have seen the hidden edges"):
        sparkwalk.evaluate_links(out)
    assert sparkwalk.evaluate_classes(out, initial="sdne", layers=32, flat=True)["micro_f1"]["0.8"] > 0.9
