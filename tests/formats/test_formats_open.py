"""Each folder here was written by the release that introduced its format or form, and is never regenerated."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sparkwalk
from graphs import matrix_of, published, write_edges
from sparkwalk import InputError
from sparkwalk.store.folder import FORMAT, RunFolder
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, read_matrix
from sparkwalk.store.published import published as published_model

HERE = Path(__file__).parent


SAMPLES = sorted(folder.name for folder in HERE.glob("[0-9]*"))


@pytest.fixture(params=SAMPLES)
def stored(request, out):
    return shutil.copytree(HERE / request.param, out)


def test_every_format_has_a_sample():
    assert {int(name.partition("-")[0]) for name in SAMPLES} == set(range(1, FORMAT + 1))


def test_stored_vectors_and_models_open_whole(stored, tmp_path):
    table = published(stored)
    assert table["id"].to_pylist() == ["a", "b", "c", "d", "lone"]
    assert table.schema.metadata[b"sparkwalk.format"].isdigit()
    assert sorted(sparkwalk.load(stored).collect()) == list(zip(*table.to_pydict().values()))
    sparkwalk.export("word2vec", stored, tmp_path / "vectors.txt")
    assert (tmp_path / "vectors.txt").read_text().startswith("5 4\n")
    model = published_model(RunFolder(Location.of(stored))).model
    for kind in set(model.names) - {"network", "shaping", "vocabulary", "axes"}:
        assert sum(len(read_matrix(file)) for file in model.files(kind)) == 5
    for kind in set(model.names) & {"network", "shaping"}:
        assert dict(read_arrays(model.file(kind)))


@pytest.mark.parametrize("stored", [name for name in SAMPLES if "typed" not in name], indirect=True)
def test_a_stored_model_recommends_and_serves_new_nodes(stored, tmp_path):
    def pairs(**options):
        sparkwalk.predict_links(stored, tmp_path / "links", **options)
        return {(row["source"], row["target"]) for row in pq.read_table(tmp_path / "links").to_pylist()}

    assert pairs() == pairs(score="cosine") >= {("d", "b"), ("d", "c")}
    if published_model(RunFolder(Location.of(stored))).model.model != "hlane":
        new = pairs(new=write_edges(tmp_path / "new.csv", [("e", "a")]))
        assert new - {("e", "lone")} == {("e", "b"), ("e", "c"), ("e", "d")}


def test_a_stored_typed_model_keeps_its_types_and_relations(tmp_path, out):
    shutil.copytree(HERE / "3-typed", out)
    assert published(out)["type"].to_pylist() == ["paper", "paper", "paper", "author", "paper"]
    for relation, lacking in {
        "wrote": {"db", "dc"},
        "extends": {"ac", "bc", "ca", "cb"},
        "cites": set(),
    }.items():
        sparkwalk.predict_links(out, tmp_path / "links", relation=relation)
        assert {
            row["source"] + row["target"] for row in pq.read_table(tmp_path / "links").to_pylist()
        } == lacking


def test_a_stored_encoder_gives_the_stored_vectors(tmp_path, out):
    shutil.copytree(HERE / "1-sdne", out)
    sparkwalk.encode(write_edges(tmp_path / "new.csv", [("like d", "a")]), out, tmp_path / "new")
    assert matrix_of(pq.read_table(tmp_path / "new"))[0] == pytest.approx(
        matrix_of(published(out))[3], abs=1e-6
    )


def test_a_stored_run_goes_on_from_its_recorded_graph(stored):
    before = published(stored)
    sparkwalk.embed(stored, seed=1)
    after = published(stored)
    assert after.select(["id", "trained"]).equals(before.select(["id", "trained"]))
    assert matrix_of(after).shape == (5, 4)


@pytest.mark.parametrize(
    "name", ["1-skipgram", "1-skipgram-blended", "1-gevi", "2-skipgram", "2-gevi", "3-typed"]
)
def test_a_stored_model_goes_on_from_just_where_it_stood(name, out):
    shutil.copytree(HERE / name, out)
    before = matrix_of(published(out))
    summary = sparkwalk.publish(out, warm_start=out, learning_rate=1e-9)
    assert (summary["warm"]["new"], summary["drift"]["same_space"]) == (0, True)
    assert matrix_of(published(out)) == pytest.approx(before, abs=1e-5 if name[0] == "1" else 1e-3)


def test_a_folder_of_format_1_goes_on_with_its_recipe_and_then_records_every_setting(out):
    shutil.copytree(HERE / "1-skipgram-blended", out)
    before = matrix_of(published(out))
    for seed in (1, 0):
        assert "start" not in [report.stage for report in sparkwalk.publish(out, seed=seed).stages]
    assert matrix_of(published(out)) == pytest.approx(before, abs=1e-6)
    recorded = json.loads((out / "recorded.json").read_text())["settings"]
    assert [recorded[key] for key in ("walk.kind", "samples.negatives", "samples.window")] == [
        "rlp-mhrw",
        5,
        10,
    ]
    assert sparkwalk.publish(out, start="graph")["walk"]["kind"] == "rw"


def test_a_later_format_is_refused(stored):
    (stored / "sparkwalk.json").write_text('{"format": 999}')
    with pytest.raises(InputError, match="Upgrade sparkwalk"):
        sparkwalk.load(stored)
