"""What must hold on every kind of storage. A test file has a subclass, and the fixture `storage`, for each kind."""

import io
import re
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkwalk
from graphs import QUICK, published
from servers import KEY, SECRET, write_site
from sparkwalk import InputError
from sparkwalk.errors import MissingFileError
from sparkwalk.store import hadoop
from sparkwalk.store.location import Location, unique

SETTINGS = QUICK | {"walk_length": 4, "episodes": 1}


def put(file, content):
    """As another program would, which leaves no marker for a folder."""
    with file.create() as stream:
        stream.write(content)


def rows_in(folder, *order):
    parts = [name for name in folder.entries() if name.endswith(".parquet")]
    assert "_SUCCESS" in folder.entries()
    tables = [pq.read_table(io.BytesIO((folder / name).read_bytes())) for name in parts]
    return pa.concat_tables(tables).sort_by([(name, "ascending") for name in order])


def configure(monkeypatch, folder, properties):
    """As on a machine of a cluster, with no session."""
    monkeypatch.setenv("HADOOP_CONF_DIR", str(write_site(folder / "core-site.xml", properties)))
    hadoop.follow(None)


class OnEveryStorage:
    @pytest.fixture(scope="class")
    @classmethod
    def expected(cls, communities, tmp_path_factory):
        """The results on local files."""
        folder = tmp_path_factory.mktemp("expected")
        sparkwalk.publish(communities[0], folder / "out", **SETTINGS)
        sparkwalk.export("word2vec", folder / "out", folder / "vectors.txt")
        pq.write_table(pa.table({"source": [1, 2, 3], "target": [4, 6, 9]}), folder / "pairs.parquet")
        sparkwalk.predict_links(folder / "out", folder / "links", pairs=folder / "pairs.parquet")
        return folder

    @pytest.fixture
    def place(self, storage, monkeypatch, tmp_path):
        """A new folder, whose name has characters that mean something in a URI."""
        configure(monkeypatch, tmp_path / "hadoop", storage.properties)
        return Location.of(f"{storage.root}/a@b c#{unique()}")

    def test_input_out_and_dest_give_the_bits_of_local_files(
        self, storage, place, communities, expected, engine_options, monkeypatch, request
    ):
        lines = [line for line in communities[0].read_bytes().splitlines(keepends=True) if line[:1].isdigit()]
        for number, name in enumerate(["top.csv", "early/a.csv", "late/deep/b.csv"]):
            put(place / "in" / name, b"".join(lines[number::3]))
        put(place / "pairs.parquet", (expected / "pairs.parquet").read_bytes())
        if spark := engine_options.get("spark"):  # the session alone has the properties
            monkeypatch.delenv("HADOOP_CONF_DIR")
            for name, value in storage.properties.items():
                if name != "fs.defaultFS":
                    spark.conf.set(name, value)
                    request.addfinalizer(lambda name=name: spark.conf.unset(name))

        out = f"{place}/out"
        summary = sparkwalk.publish(f"{place}/in", out, **SETTINGS, **engine_options)
        assert summary.engine == ("spark" if spark else "local")
        assert rows_in(place / "out/embeddings", "id").equals(published(expected / "out"))
        sparkwalk.export("word2vec", out, f"{place}/vectors.txt", **engine_options)
        assert (place / "vectors.txt").read_bytes() == (expected / "vectors.txt").read_bytes()
        if not spark:
            for _ in range(2):  # the second replaces the first
                sparkwalk.predict_links(out, f"{place}/links", pairs=f"{place}/pairs.parquet")
            assert rows_in(place / "links", "source").equals(
                pq.read_table(expected / "links").sort_by("source")
            )
            with sparkwalk.open(out) as model:
                assert model.vectors(3).tolist() == published(expected / "out")["vector"][3].as_py()
            sparkwalk.clean(out)
            assert not any(
                info.is_file for info in (place / "out/stages/walk").entries(recursive=True).values()
            )

        files = [name for name, info in place.entries(recursive=True).items() if info.is_file]
        assert not [name for name in files if re.search(r"(^|/)(\.|live/)", name)]
        for name in files:
            assert not re.search(f"{KEY}|{SECRET}".encode(), (place / name).read_bytes())

    def test_folders_are_listed_and_deleted_as_local_ones_are(self, place):
        for name in ("a/b/c", "a/d", "ab"):
            put(place / name, b"12")
        assert list(place.entries()) == ["a", "ab"]
        assert list(place.entries(recursive=True)) == ["a", "a/b", "a/b/c", "a/d", "ab"]
        assert [(name, info.size) for name, info in (place / "a").entries().items()] == [
            ("b", None),
            ("d", 2),
        ]
        (place / "a").delete()
        assert list(place.entries(recursive=True)) == ["ab"]
        assert (place / "a").entries() == {}
        with pytest.raises(MissingFileError):
            (place / "a/d").read_bytes()
        with pytest.raises(InputError, match="There is no file or folder"):
            sparkwalk.partition(f"{place}/a", f"{place}/out")

    def test_a_small_file_keeps_its_content_until_the_new_one_is_whole(self, place, monkeypatch):
        @contextmanager
        def watched(file):
            with create(file) as stream:
                if str(file).startswith(str(place)):  # not another test's live run
                    seen.append((place / "note").read_bytes())
                yield stream

        (place / "note").write_bytes(b"old")
        create, seen = Location.create, []
        monkeypatch.setattr(Location, "create", watched)
        (place / "note").write_bytes(b"new")
        assert seen == [b"old"]
        assert {name: (place / name).read_bytes() for name in place.entries()} == {"note": b"new"}
