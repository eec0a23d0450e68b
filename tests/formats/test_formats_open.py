"""Each folder here was written by the release that introduced its format, and is never regenerated."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sparkwalk
from graphs import published
from sparkwalk import InputError
from sparkwalk.store.folder import FORMAT

HERE = Path(__file__).parent


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, out):
    return shutil.copytree(HERE / f"{request.param}-skipgram", out)


def test_stored_vectors_and_models_open_whole(stored, tmp_path):
    table = published(stored)
    assert table["id"].to_pylist() == ["a", "b", "c", "d", "lone"]
    assert table.schema.metadata[b"sparkwalk.format"].isdigit()
    assert sorted(sparkwalk.load(stored).collect()) == list(zip(*table.to_pydict().values()))
    sparkwalk.export("word2vec", stored, tmp_path / "vectors.txt")
    assert (tmp_path / "vectors.txt").read_text().startswith("5 4\n")
    assert sum(len(pq.read_table(file)) for file in stored.glob("stages/train/*/contexts-*")) == 5


def test_a_stored_run_goes_on_from_its_recorded_graph(stored):
    vectors = sparkwalk.embed(stored, seed=1).collect()
    assert {row.id: (len(row.vector), row.trained) for row in vectors} == dict.fromkeys("abcd", (4, True)) | {
        "lone": (4, False)
    }


def test_a_later_format_is_refused(stored):
    (stored / "sparkwalk.json").write_text('{"format": 999}')
    with pytest.raises(InputError, match="Upgrade sparkwalk"):
        sparkwalk.load(stored)
