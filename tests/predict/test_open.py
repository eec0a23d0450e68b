"""An open model answers as the published files and the predictions do."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from benchmarks.synthetic import power_law
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

import sparkwalk
from graphs import QUICK, flip_byte, matrix_of, planted, published, size_of
from shop import shop
from sparkwalk import InputError
from sparkwalk.cli import main
from sparkwalk.errors import DamagedError
from sparkwalk.predict import index
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location
from sparkwalk.store.mapped import map_arrays, write_mappable

EDGES = pd.DataFrame(planted(600, 6, seed=1, inside=0.08, across=0.001), columns=["source", "target"])
NEW = pd.DataFrame({"source": [700, 700, 700, 701, 701, 3], "target": [500, 506, 512, 501, 700, 504]})
FORMATS = sorted(path.parent for path in Path(__file__).parents[1].glob("formats/*/sparkwalk.json"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Node 600 has no edge."""
    out = tmp_path_factory.mktemp("model")
    sparkwalk.publish(pd.concat([EDGES, pd.DataFrame({"source": [600], "target": [600]})]), out, **QUICK)
    return out


@pytest.fixture(scope="module")
def model(folder):
    with sparkwalk.open(folder) as opened:
        yield opened


class Built(sparkwalk.Listener):
    def __init__(self):
        self.stages = []

    def started(self, stage):
        self.stages.append(stage)


def assert_same_links(found, expected):
    found, expected = (
        own.sort_values("source", kind="stable", ignore_index=True) for own in (found, expected)
    )
    assert len(found)
    swapped = found["target"] != expected["target"]  # two cosines that differ only by rounding
    assert swapped.mean() < 0.001
    np.testing.assert_allclose(found["score"], expected["score"], atol=1e-5)
    pd.testing.assert_frame_equal(*(own[~swapped].drop(columns="score") for own in (found, expected)))


def predicted(out, place, **options):
    sparkwalk.predict_links(out, place / "links", **options)
    return pd.read_parquet(place / "links")


def test_vectors_come_in_the_order_that_is_asked_for(folder, model):
    matrix, everyone = matrix_of(published(folder)), np.random.default_rng(0).permutation(601)
    assert model.vectors([7, 3]).dtype == np.float32
    for ids in (
        [7, 3],
        ["7", "3"],
        [7.0, 3.0],
        (7, 3),
        np.array([7, 3]),
        pd.Series([7, 3]),
        pl.DataFrame({"id": [7, 3]}),
    ):
        assert np.array_equal(model.vectors(ids), matrix[[7, 3]])
    assert np.array_equal([model.vectors(own) for own in everyone], matrix[everyone])
    assert np.array_equal(model.vectors(everyone), matrix[everyone])
    assert np.array_equal(model.vectors(), matrix[model.ids])
    assert (len(model), model.ids[~model.trained].tolist(), model.types) == (601, [600], None)
    with pytest.raises(ValueError, match="read-only"):
        model.vectors()[0] = 0


@pytest.mark.filterwarnings("ignore:Nodes with no trained")
def test_an_unknown_id_fails_no_batch(folder, model):
    ids = [5, "nobody", None, 601, 600]
    assert model.knows(ids).tolist() == [own in model for own in ids] == [True, False, False, False, True]
    assert model.knows(ids[0]) is True
    with pytest.warns(UserWarning, match="3 of 5") as caught:
        assert np.isnan(model.vectors(ids)).all(axis=1).tolist() == [False, True, True, True, False]
    assert caught[0].filename == __file__
    assert model.vectors(ids, fill=0).any(axis=1).tolist() == [True, False, False, False, False]
    for ask in (model.similar, model.recommend, lambda own, k: sparkwalk.similar(folder, own, k)):
        with pytest.warns(UserWarning, match="3 of 5"):
            assert ask(ids, 2).iloc[:, 0].tolist() == [5, 5]
        with pytest.raises(InputError, match="no node '601'"):
            ask(601, 2)
        assert list(ask([], 2)) == list(ask([5], 2))
    with pytest.warns(UserWarning, match="no trained vector are left out: 1 of 1"):
        assert model.recommend(600).empty


def test_edges_that_bring_no_new_node_give_a_warning(model):
    for edges in ([(3, 4)], [(700, 701)]):
        with pytest.warns(UserWarning, match="No new node"):
            assert model.recommend(edges=edges).empty


def test_the_command_takes_several_nodes(folder, model, capsys):
    main(["similar", str(folder), "9", "nobody", "10", "-k", "2", "--quiet"])
    printed, expected = capsys.readouterr(), model.similar([9, 10], k=2)
    assert [line.split()[:2] for line in printed.out.splitlines()] == [
        ["node", "id"],
        *expected[["id", "neighbour"]].astype(str).to_numpy().tolist(),
    ]
    assert "1 of 3 ('nobody')" in printed.err


def test_similar_nodes_are_scikit_learns_nearest(folder, model):
    matrix = matrix_of(published(folder))[:600]
    distances = NearestNeighbors(metric="cosine").fit(matrix).kneighbors()[0]
    found = model.similar(range(599, -1, -1), k=5)
    true = cosine_similarity(matrix)[found["id"], found["neighbour"]]
    assert found["similarity"].to_numpy() == pytest.approx(true, abs=1e-5)
    assert found["similarity"].to_numpy() == pytest.approx(1 - distances[::-1].ravel(), abs=1e-5)
    assert sorted(model.similar(7, k=1000)["neighbour"]) == [own for own in range(600) if own != 7]
    assert model.similar(pa.array([7])).schema == sparkwalk.similar(folder, pa.array([7])).schema


def test_an_index_meets_its_recall_and_is_built_once(tmp_path, out, monkeypatch):
    monkeypatch.setattr(index, "FLOATS_PER_BAND", 50_000)
    sparkwalk.publish(power_law(tmp_path, 5000)[0], out, **QUICK)
    nodes = (
        NearestNeighbors(n_neighbors=10, metric="cosine")
        .fit(matrix_of(published(out))[:5000])
        .kneighbors()[1]
    )
    for expected in (["mapped", "index", "tune"], []):
        model = sparkwalk.open(out, search="approximate", listener=(built := Built()))
        found = model.similar(range(5000))["neighbour"].to_numpy().reshape(5000, 10)
        assert 0.95 <= (found[:, :, None] == nodes[:, None]).any(axis=2).mean() < 1
        assert built.stages == expected
    options = {"score": "cosine", "k": 3}
    assert_same_links(
        model.recommend(model.ids, **options), predicted(out, tmp_path, search="approximate", **options)
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 300}, {"score": "dot", "explain": True}, {"targets": range(0, 600, 7), "explain": True}],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:Nodes with no trained")
def test_recommendations_are_those_of_predict_links(folder, model, tmp_path, options):
    assert_same_links(model.recommend(range(601), **options), predicted(folder, tmp_path, **options))
    before = size_of(folder)
    found = model.recommend(edges=NEW, **options)
    assert size_of(folder) == before
    assert_same_links(found, predicted(folder, tmp_path, new=NEW, **options))
    assert found.equals(model.recommend(edges=list(NEW.itertuples(index=False)), **options))


def test_threads_may_share_a_model(folder):
    model = sparkwalk.open(folder)
    with ThreadPoolExecutor(4) as pool:
        found = pd.concat(pool.map(model.recommend, range(100)))
    assert_same_links(found, model.recommend(range(100)))


@pytest.mark.parametrize(
    "options", [{"directed": True, "time": "when", "weight": "cost"}, {"bipartite": True}], ids=str
)
def test_directions_times_weights_and_sides_count(tmp_path, out, options):
    def named(edges):
        edges = edges.astype(str).radd("n ")
        return (
            edges.assign(when=range(len(edges)), cost=1 + np.arange(len(edges)) % 3)
            if "time" in options
            else edges
        )

    sparkwalk.publish(named(EDGES).sample(frac=1, random_state=0), out, **options, **QUICK)
    model, sources = sparkwalk.open(out), named(EDGES)["source"].unique()[::5]
    assert_same_links(model.recommend(sources), predicted(out, tmp_path, sources=list(sources)))
    assert_same_links(model.recommend(edges=named(NEW)), predicted(out, tmp_path, new=named(NEW)))


def test_types_tell_nodes_of_one_id_apart(tmp_path, out):
    rows = sparkwalk.embed(shop(), out, **QUICK)
    model, items = sparkwalk.open(out), rows[rows["type"] == "item"]
    assert np.array_equal(model.vectors(rows), np.stack(rows["vector"]))
    assert np.array_equal(model.vectors(items["id"], type="item"), np.stack(items["vector"]))
    assert np.array_equal(
        model.vectors(type="item"), model.vectors(model.ids[model.types == "item"], type="item")
    )
    some = pd.DataFrame({"id": [7, 7, 8], "type": ["brand", "item", "user"]})
    pd.testing.assert_frame_equal(model.similar(some, k=20), sparkwalk.similar(out, some, k=20), atol=1e-5)
    options = {"relation": "bought", "explain": True}
    assert_same_links(model.recommend(range(150), **options), predicted(out, tmp_path, **options))
    new = pd.DataFrame({"user": [200, 200], "item": [3, 6]})
    assert_same_links(model.recommend(edges=new, **options), predicted(out, tmp_path, new=new, **options))
    with pytest.warns(UserWarning, match="another type than that end's are left out: 2 of 3"):
        assert set(model.recommend(some, relation="bought")["source"]) == {8}
    with pytest.raises(InputError, match="must be a Spark DataFrame"):
        sparkwalk.to_ml(rows)
    with pytest.raises(InputError, match='Add type="brand" or'):
        model.vectors([7])
    with pytest.raises(InputError, match="`relation` takes bought"):
        model.recommend([7])


def test_the_nodes_of_a_networkx_graph_may_be_tuples(out):
    rows = sparkwalk.embed(nx.grid_2d_graph(5, 5), out, **QUICK)
    assert np.array_equal(sparkwalk.open(out).vectors(list(rows["id"])), np.stack(rows["vector"]))


def test_a_model_outlasts_later_nights_and_then_lets_its_files_go(tmp_path, out):
    def attempts():
        return {path for path in out.glob("stages/mapped/*") if path.is_dir()}

    sparkwalk.publish(EDGES, out, **QUICK)
    expected = predicted(shutil.copytree(out, tmp_path / "copy"), tmp_path)
    old, first = sparkwalk.open(out), matrix_of(published(out))
    for night in (1, 2):
        sparkwalk.publish(EDGES.sample(frac=0.9, random_state=night), out, **QUICK | {"seed": night})
    assert_same_links(old.recommend(old.ids), expected)
    olds, new = attempts(), sparkwalk.open(out)
    assert np.array_equal(new.vectors(sorted(new.ids)), matrix_of(published(out)))

    old.close()
    with pytest.raises(InputError, match="closed"):
        old.similar(3)
    sparkwalk.publish(EDGES, out, **QUICK)
    assert attempts()
    assert not attempts() & olds
    links = new.recommend([3])
    sparkwalk.clean(out)
    assert not attempts()
    assert new.recommend([3]).equals(links)
    assert np.array_equal(sparkwalk.open(out).vectors(range(600)), first)


@pytest.mark.parametrize("sample", FORMATS, ids=lambda path: path.name)
def test_a_read_only_folder_of_any_format_opens(sample, out, monkeypatch):
    shutil.copytree(sample, out)
    monkeypatch.setattr(RunFolder, "is_writable", lambda _: False)
    rows, before = pd.read_parquet(out / "embeddings"), size_of(out)
    with sparkwalk.open(out) as model:
        assert np.array_equal(model.vectors(rows), np.stack(rows["vector"]))
        assert model.similar(rows[rows["trained"]][:1], k=1)["rank"].tolist() == [1]
    assert size_of(out) == before


def test_damage_is_found_and_named(folder, out):
    shutil.copytree(folder, out, ignore=shutil.ignore_patterns("mapped"))
    (out / "recorded.json").write_text("{")  # which it can do without
    sparkwalk.open(out).close()
    (file,) = out.glob("stages/mapped/*/*.npz")
    flip_byte(file, 1000)
    with pytest.raises(DamagedError, match=f"delete {file.parent} and run again"):
        sparkwalk.open(out)
    shutil.rmtree(file.parent)
    assert len(sparkwalk.open(out)) == 601


def test_a_mappable_file_is_one_of_numpys(tmp_path):
    arrays = {
        "a": np.arange(7, dtype=np.int8),
        "none": np.empty((0, 3)),
        "turned": np.eye(3, 5, dtype="f4").T,
    }
    file = tmp_path / write_mappable(Location.of(tmp_path), "arrays", arrays)
    for found in (np.load(file), mapped := map_arrays(Location.of(file))):
        np.testing.assert_equal(dict(found), arrays)
    assert mapped["a"].ctypes.data % 64 == mapped["turned"].ctypes.data % 64 == 0


def test_look_ups_load_no_spark_and_vectors_no_numba(folder):
    code = (
        f"import sys, sparkwalk; model = sparkwalk.open({str(folder)!r}); model.vectors(3)\n"
        "assert 'numba' not in sys.modules; model.similar(3); model.recommend(3); assert 'pyspark' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
