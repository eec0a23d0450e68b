"""What is published is whole, and what stood is never lost."""

import errno
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import pandas as pd
import pytest
from py4j.protocol import Py4JNetworkError

import sparkwalk
from graphs import QUICK, flip_byte, fresh, published, snapshot, sparkwalk_command, write_edges
from sparkwalk import InputError, SparkwalkError
from sparkwalk.engine.spark.failures import explained
from sparkwalk.errors import DamagedError, StorageError
from sparkwalk.inputs.files import open_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import open_part, write_part
from sparkwalk.store.results import draft_for, replace_folder
from sparkwalk.walks import samples


@pytest.fixture(scope="module")
def model(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    sparkwalk.publish(communities[0], out, **QUICK)
    return out


@pytest.fixture
def out(model, tmp_path):
    return shutil.copytree(model, tmp_path / "out")


@contextmanager
def mounted(place, *options):
    place.mkdir(exist_ok=True)
    subprocess.run(["mount", *options, place], check=True)
    try:
        yield place
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


@pytest.mark.parametrize(
    ("kind", "place"), [("part", 5000), ("part", -30), ("part", None), ("contexts", 5000)]
)
def test_a_damaged_model_is_not_published_and_the_remedy_works(out, kind, place):
    before, old = snapshot(out / "embeddings"), set(out.glob(f"stages/train/*/{kind}-*"))
    sparkwalk.train(out, seed=1)
    file = min(set(out.glob(f"stages/train/*/{kind}-*")) - old)
    flip_byte(file, place) if place else file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(DamagedError, match=f"{file.name}.*delete {file.parent} "):
        sparkwalk.publish(out)
    assert snapshot(out / "embeddings") == before
    shutil.rmtree(file.parent)
    assert fresh(sparkwalk.publish(out)) == ["train", "publish"]


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("part-*", lambda file: flip_byte(file, 5000)),
        ("part-*", os.unlink),
        ("_SUCCESS", os.unlink),
        ("_sparkwalk.json", os.unlink),
        ("_sparkwalk.json", lambda file: os.truncate(file, 20)),
    ],
)
def test_altered_embeddings_are_restored_from_the_model(model, out, name, harm):
    harm(min(out.glob(f"embeddings/{name}")))
    assert fresh(sparkwalk.publish(out)) == ["publish"]
    assert published(out).equals(published(model))
    assert fresh(sparkwalk.publish(out)) == []


@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 1000},
        {"learning_rate": 3},
        {"weight_decay": 3},
        {"model": "sdne", "layers": 8, "learning_rate": 1000},
    ],
    ids=str,
)
def test_vectors_that_training_has_ruined_are_not_published(tmp_path, options):
    ring = write_edges(tmp_path / "ring.csv", [(node, (node + 1) % 12) for node in range(12)])
    with pytest.raises(InputError, match=r"diverged.*`learning_rate`"):
        sparkwalk.publish(ring, tmp_path / "ring", dimensions=16, **options)
    assert not (tmp_path / "ring" / "embeddings").exists()


def test_a_result_goes_through_a_link_and_stays_private(model, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.mkdir(mode=0o700)
    link.symlink_to(target)
    sparkwalk.predict_links(model, link, k=1)
    for file in target.iterdir():
        file.chmod(0o600)
    sparkwalk.predict_links(model, link, k=2)
    assert (link.is_symlink(), len(pd.read_parquet(target))) == (True, 600)
    assert {file.stat().st_mode & 0o777 for file in (target, *target.glob("part*"))} == {0o700, 0o600}
    assert sorted(file.name for file in tmp_path.iterdir()) == ["link", "target"]


def test_a_single_file_keeps_its_link_and_its_mode(tmp_path):
    (tmp_path / "page").touch(mode=0o600)
    (tmp_path / "link").symlink_to("page")
    Location.of(tmp_path / "link").write_bytes(b"new")
    assert ((tmp_path / "page").read_bytes(), (tmp_path / "page").stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize("bind", [False, True])
def test_a_mount_point_takes_a_result(root, model, tmp_path, bind):
    (tmp_path / "disk").mkdir()
    with mounted(
        tmp_path / "links", *(["--bind", tmp_path / "disk"] if bind else ["-t", "tmpfs", "none"])
    ) as place:
        for k in (1, 2):
            sparkwalk.predict_links(model, place, k=k)
            assert len(pd.read_parquet(place)) == 300 * k
        assert not list(place.glob(".*"))


def test_predictions_and_exports_need_not_write_to_out(root, communities, out, tmp_path):
    labels = write_edges(tmp_path / "l.csv", [(node, node % 3) for node in range(200)], "id,label")
    sparkwalk.clean(out)
    with mounted(tmp_path / "frozen", "-o", "bind,ro", out) as frozen:
        sparkwalk.predict_links(frozen, tmp_path / "a", k=2, search="approximate")
        sparkwalk.predict_links(frozen, tmp_path / "b", pairs=write_edges(tmp_path / "p.csv", [(1, 2)]))
        sparkwalk.predict_classes(frozen, tmp_path / "c", labels=labels)
        sparkwalk.export("walks", frozen, tmp_path / "d")
        with pytest.raises(InputError, match="read-only"):
            sparkwalk.predict_links(out, frozen / "links")
        with pytest.raises(InputError, match="read-only"):
            sparkwalk.publish(frozen, seed=1)
    assert [len(pd.read_parquet(tmp_path / name)) for name in "abcd"] == [600, 1, 100, 1200]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("size", [0, 9])
@pytest.mark.parametrize(
    "name", ["sparkwalk.json", "recorded.json", "published.json", "stages/read/*.json", "stages/train/*.json"]
)
def test_a_truncated_json_file_is_named_or_mended(communities, model, out, tmp_path, name, size):
    (file,) = out.glob(name)
    os.truncate(file, size)
    try:
        sparkwalk.export("word2vec", out, tmp_path / "vectors.txt")
        sparkwalk.clean(out)
    except SparkwalkError as error:
        assert str(file) in str(error)  # noqa: PT017
    sparkwalk.publish(communities[0], out, **QUICK)
    assert json.loads(file.read_text())
    assert published(out).equals(published(model))


def test_a_truncated_result_is_named(out):
    (out / "metrics").mkdir()
    (out / "metrics" / "links-1.json").write_text('{"kind": "li')
    with pytest.raises(DamagedError, match=r"links-1\.json is damaged.*Delete it"):
        sparkwalk.report(out)


def test_files_are_synced_before_what_names_them(out, monkeypatch):
    def recording(handle):
        synced.append(os.path.basename(os.readlink(f"/proc/self/fd/{handle}")))
        fsync(handle)

    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", recording)
    sparkwalk.publish(out, seed=1)
    receipt = json.loads((out / "published.json").read_text())
    manifest, announcement = (
        next(place for place, name in enumerate(synced) if name.startswith(f".{stem}.json"))
        for stem in (receipt["train"], "published")
    )
    assert set(receipt["files"]) <= set(synced[:manifest]) & set(synced[manifest:announcement])


def write_result(place, value):
    with draft_for(place) as draft:
        replace_folder(place, draft, [write_part(draft, "part", [{"value": [value]}])], "links")


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("moves", range(1, 4))
def test_an_interrupt_after_any_rename_leaves_one_whole_result(tmp_path, monkeypatch, moves, in_place):
    def interrupted(source, target):
        move(source, target)
        if next(count) == moves:
            raise KeyboardInterrupt

    place, move, count = Location.of(tmp_path / "links"), Location.move, iter(range(1, 99))
    write_result(place, 1)
    monkeypatch.chdir(place.path if in_place else tmp_path)
    monkeypatch.setattr(Location, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_result(place, 2)
    (name,) = json.loads((tmp_path / "links" / "_sparkwalk.json").read_text())["files"]
    assert {file.name for file in tmp_path.rglob("*")} == {"links", "_SUCCESS", "_sparkwalk.json", name}
    assert list(pd.read_parquet(place.path)["value"]) in ([1], [2])


@pytest.mark.parametrize("engine", [[], ["--master=local[1]"]], ids=["local", "spark"])
def test_ctrl_c_prints_one_line(communities, tmp_path, engine):
    command = sparkwalk_command("embed", communities[0], tmp_path / "o", "--walks-per-node=3000", *engine)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed
    ) as process:
        assert "train …\n" in process.stderr
        time.sleep(1)
        os.killpg(process.pid, signal.SIGINT)
        last = process.stderr.read()
    assert (process.returncode, last) == (1, "sparkwalk: interrupted. Run the same command to go on.\n")


def test_ctrl_c_is_no_failure_of_spark_if_it_breaks_a_call():
    broken = Py4JNetworkError("Answer from Java side is empty")
    broken.__context__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt), explained("the train stage"):
        raise broken


@pytest.mark.parametrize("number", [errno.EIO, None], ids=["disk", "network"])
def test_a_failing_read_of_a_good_file_is_not_called_damage(tmp_path, number):
    folder = Location.of(tmp_path)
    part = folder / write_part(folder, "part", [{"value": [1]}])
    pd.DataFrame({"a": [1]}).to_csv(tmp_path / "e.csv.gz")
    for opened in (open_part(part), open_text(folder / "e.csv.gz", "utf-8")):
        with pytest.raises(StorageError) as raised, opened:
            raise OSError(number, "the read failed")
        assert "delete" not in str(raised.value)


def test_a_passing_write_error_is_tried_again(model, communities, tmp_path, monkeypatch, engine_options):
    def flaky(folder, stem, *rest):
        if not (failed := tmp_path / f"failed-{stem}").exists():
            failed.touch()
            with (folder / "any").create():
                raise OSError(errno.EIO, "Input/output error")
        return write_part(folder, stem, *rest)

    monkeypatch.setattr(samples, "write_part", flaky)
    sparkwalk.publish(communities[0], tmp_path / "again", **QUICK, **engine_options)
    assert len(list(tmp_path.glob("failed-*"))) == 2
    assert published(tmp_path / "again").equals(published(model))
