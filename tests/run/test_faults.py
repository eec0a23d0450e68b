import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from pyspark import cloudpickle

import sparkwalk
from graphs import QUICK, flip_byte, published, snapshot, write_edges
from sparkwalk import InputError, SparkwalkError
from sparkwalk.engine import run
from sparkwalk.engine.spark import engine
from sparkwalk.engine.spark.survey import survey
from sparkwalk.run.arguments import request
from sparkwalk.store.checkpoints import Checkpoints

SETTINGS = QUICK | {"shards": 8, "walk_length": 8}

DYING_DRIVER = """
import os, signal, sys
import sparkwalk
from sparkwalk.store import checkpoints, folder, location

stage, master, *places = sys.argv[1:]

def die_after(owner, name, when):
    original, group = getattr(owner, name), os.getpgrp()
    def patched(self, first, *rest):
        original(self, first, *rest)
        if when(first):
            os.killpg(group, signal.SIGKILL)
    setattr(owner, name, patched)

class Killer(sparkwalk.Listener):
    def started(self, name):
        if name == stage == "walk":
            die_after(checkpoints.Checkpoints, "commit", lambda mark: mark.step == 4)
        elif name == stage == "publish":
            die_after(location.Location, "write_json", lambda value: "kind" in value)
        elif name == stage != "train":  # its files are written, and its manifest is not
            folder.RunFolder.commit = lambda *_: os.killpg(0, signal.SIGKILL)

    def advanced(self, name, share):
        if name == stage == "train" and share > 0.05:
            os.killpg(0, signal.SIGKILL)

options = dict(master=master or None, route="partitioned", checkpoint_interval=0)
sparkwalk.publish(*places, listener=Killer(), **options, **{settings})
"""


@pytest.fixture(scope="module")
def reference(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    sparkwalk.embed(communities[0], out, **SETTINGS)
    return published(out)


@pytest.mark.parametrize(
    ("master", "stages"),
    [("", "read partition walk sample train publish"), ("local[2]", "walk train")],
    ids=["local", "spark"],
)
def test_the_driver_is_killed_in_each_stage_and_either_engine_goes_on(
    communities, tmp_path, out, master, stages
):
    settings = SETTINGS | {"episodes": 400}
    for stage in stages.split():
        command = [
            sys.executable,
            "-c",
            DYING_DRIVER.format(settings=settings),
            stage,
            master,
            communities[0],
            out,
        ]
        result = subprocess.run(command, start_new_session=True, capture_output=True, timeout=300)
        assert result.returncode == -signal.SIGKILL, result.stderr
        assert not list(out.glob(f"stages/{stage}/*.json"))
        assert not (out / "embeddings").exists()
    assert sparkwalk.publish(out)["train"]["resumed_at"] > 0
    sparkwalk.embed(communities[0], tmp_path / "whole", **settings)
    assert published(out).equals(published(tmp_path / "whole"))


def failing_at(step, fail, monkeypatch, request):
    """Makes the first worker call `fail` once it has saved that step."""

    class Failing(Checkpoints):
        def commit(self, mark, note):
            super().commit(mark, note)
            if mark.step == step:
                fail()

    cloudpickle.register_pickle_by_value(request.module)
    monkeypatch.setattr(run, "Checkpoints", Failing)


def lose_the_machine():
    raise SparkwalkError("the machine was lost")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"workers": 3}, {"workers": 1, "store_samples": True}),
        ({"threads": 2}, {"workers": 2, "pair_memory": 1}),
    ],
    ids=str,
)
def test_training_resumes_within_an_episode_on_another_shape(
    communities, out, reference, monkeypatch, request, before, after
):
    failing_at(21, lose_the_machine, monkeypatch, request)
    with pytest.raises(SparkwalkError, match="the machine was lost"):
        sparkwalk.embed(communities[0], out, checkpoint_interval=0, **SETTINGS, **before)
    trained = sparkwalk.publish(out, **after)["train"]
    assert (trained["resumed_at"], len(trained["loss"])) == (21, SETTINGS["episodes"])
    assert published(out).equals(reference)
    assert not list(out.glob("checkpoints/*"))


@pytest.mark.parametrize("transport", ["horovod", "torch"])
def test_a_stalled_peer_is_given_up_and_spark_tries_again(
    communities, out, reference, monkeypatch, request, transport
):
    failing_at(9, lambda: os.kill(os.getpid(), signal.SIGSTOP), monkeypatch, request)
    options = {"workers": 2, "transport": transport, "timeout": 5, "checkpoint_interval": 0}
    assert sparkwalk.publish(communities[0], out, **SETTINGS, **options)["train"]["resumed_at"] == 9
    assert published(out).equals(reference)


def test_dynamic_allocation_is_refused_before_any_long_work(communities, out, monkeypatch):
    monkeypatch.setattr(engine, "survey", lambda *given: replace(survey(*given), dynamic=True, slots=None))
    with pytest.raises(InputError, match=r"spark\.dynamicAllocation\.enabled=false"):
        sparkwalk.embed(communities[0], out, workers=2, **SETTINGS)
    assert not list(out.glob("stages/partition/*"))


def test_a_disk_that_fills_up_is_an_error_and_leaves_the_earlier_vectors(root, communities, out):
    class Filler(sparkwalk.Listener):
        def __init__(self, stage):
            self.stage = stage

        def started(self, stage):
            if stage == self.stage:
                subprocess.run(["dd", "if=/dev/zero", f"of={out / 'filler'}"], capture_output=True)

    out.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", out], check=True)
    try:
        sparkwalk.embed(communities[0], out, **SETTINGS)
        before = snapshot(out / "embeddings")
        for stage in ("walk", "train", "publish"):
            with pytest.raises(SparkwalkError, match=r"Cannot write .*No space left"):
                sparkwalk.embed(out, seed=1, listener=Filler(stage))
            assert snapshot(out / "embeddings") == before
            (out / "filler").unlink()
        with pytest.raises(InputError, match=r"needs about .* free: lower `walks_per_node`"):
            sparkwalk.embed(out, walks_per_node=1000)
    finally:
        subprocess.run(["umount", "--lazy", out], check=True)


def test_spark_too_notices_a_damaged_file(spark, communities, out):
    sparkwalk.publish(communities[0], out, **SETTINGS | {"shards": 1})
    flip_byte(next(out.glob("stages/train/*/part-*")), 5000)
    with pytest.raises(SparkwalkError, match="damaged"), request(None, out).run.step("test"):
        sparkwalk.load(out).collect()


def test_runs_on_one_folder_never_mix(engine_options, communities, tmp_path, out):
    def embed(folder, seed):
        sparkwalk.embed(
            communities[0], folder, **engine_options, seed=seed, checkpoint_interval=0, **SETTINGS
        )

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(embed, [out] * 3, [0, 0, 1]))
        for _ in range(5):  # now only the publications race
            list(pool.map(lambda seed: sparkwalk.publish(out, seed=seed, **engine_options), [0, 1, 0, 1]))
        list(pool.map(embed, [tmp_path / "0", tmp_path / "1"], [0, 1]))
    assert published(out) in [published(tmp_path / name) for name in "01"]
    assert (
        sparkwalk.load(out).orderBy("id").toPandas()["vector"].map(list).tolist()
        == published(out)["vector"].to_pylist()
    )


@pytest.mark.parametrize(("route", "step"), [("partitioned", 3), ("replicated", 21)])
def test_a_run_goes_on_when_another_deletes_the_checkpoint_that_it_chose(
    communities, out, reference, monkeypatch, request, route, step
):
    class Overtaken(Checkpoints):
        def note(self, mark):
            if mark.attempt:
                for end in ("", ".json"):
                    os.rename(f"{self.place(mark)}{end}", f"{self.place(mark._replace(attempt=0))}{end}")
            return super().note(mark)

    failing_at(step, lose_the_machine, monkeypatch, request)
    with pytest.raises(SparkwalkError, match="the machine was lost"):
        sparkwalk.embed(communities[0], out, checkpoint_interval=0, route=route, **SETTINGS)
    monkeypatch.setattr(run, "Checkpoints", Overtaken)
    sparkwalk.embed(out)
    assert published(out).equals(reference)


def test_clean_keeps_the_model_the_inputs_and_the_users_files(communities, out):
    sparkwalk.embed(communities[0], out, seed=1, **SETTINGS)
    sparkwalk.embed(out, seed=0)
    (out / "stages" / "walk" / "notes.txt").write_text("mine")
    (out / "202510011200").mkdir()  # named as an attempt is
    before = snapshot(out / "embeddings")
    assert sparkwalk.clean(out)["clean"]["bytes"] > 2 * 300 * 4 * 8 * 4
    left = [file.relative_to(out / "stages").parts[0] for file in out.glob("stages/*/*")]
    assert sorted(left) == sorted(["read", "partition", "train"] * 2 + ["walk"])
    assert (out / "202510011200").exists()
    assert len(list(out.glob("stages/train/*/contexts-*"))) == 8
    assert sparkwalk.similar(out, 5, k=3).count() == 3
    sparkwalk.embed(out)
    assert snapshot(out / "embeddings") == before


def test_a_refused_command_leaves_another_runs_record(communities, tmp_path, out):
    class Meanwhile(sparkwalk.Listener):
        def started(self, stage):
            if stage == "labels":
                sparkwalk.partition(write_edges(tmp_path / "new.csv", [(1, 2)]), out)

    sparkwalk.partition(communities[0], out)
    with pytest.raises(InputError, match="No label matches"):
        sparkwalk.evaluate_classes(
            out, labels=write_edges(tmp_path / "l.csv", [("x", "a")], "id,label"), listener=Meanwhile()
        )
    assert sparkwalk.partition(out)["partition"]["nodes"] == 2
