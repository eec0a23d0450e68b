"""Nothing that an earlier command left behind changes a result unseen."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pandas as pd
import pyarrow.parquet as pq
import pytest

import sparkwalk
from graphs import QUICK, arcs_of, fresh, planted, published, size_of, sparkwalk_command, start, write_edges
from sparkwalk import InputError
from sparkwalk.cli import main


@pytest.fixture(scope="module")
def model(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    sparkwalk.publish(communities[0], out, walk="rw", negatives=3, **QUICK)
    return out


def night(folder, number):
    """A window that slides over a long chain of triangles."""
    rows = [
        (f"n{node}x", f"n{node + step}x") for node in range(3 * number, 3 * number + 200) for step in (1, 2)
    ]
    return write_edges(folder / f"night-{number}.csv", rows, "source,target")


def test_an_evaluations_score_does_not_reach_predictions(communities, out, tmp_path):
    sparkwalk.publish(communities[0], out, **QUICK)
    sparkwalk.predict_links(out, tmp_path / "before")
    sparkwalk.evaluate_ranking(communities[0], out, score="dot", hide=0, **QUICK)
    sparkwalk.predict_links(out, tmp_path / "after")
    assert pd.read_parquet(tmp_path / "before").equals(pd.read_parquet(tmp_path / "after"))
    assert sparkwalk.evaluate_ranking(out).data["score"] == "cosine"


def test_a_warm_start_inherits_how_the_model_learned(communities, model, tmp_path, out):
    sparkwalk.partition(communities[0], out, warm_start=model, window=2)
    assert sparkwalk.publish(out)["walk"]["kind"] == "rw"
    sparkwalk.publish(
        communities[0], tmp_path / "told", warm_start=model, walk="rw", negatives=3, **QUICK | {"window": 2}
    )
    assert published(out).equals(published(tmp_path / "told"))


def test_a_warm_start_inherits_no_path_and_no_walk_that_cannot_run(communities, words, tmp_path, out):
    sparkwalk.publish(
        communities[0], tmp_path / "gevi", model="gevi-v2", features=words, walk="mhrw", **QUICK
    )
    with pytest.raises(InputError, match='gevi-v2" needs `features`'):
        sparkwalk.publish(communities[0], out, warm_start=tmp_path / "gevi")
    summary = sparkwalk.walk(communities[0], out, warm_start=tmp_path / "gevi", features=words, directed=True)
    assert summary["walk"]["kind"] == "rw"


def test_a_result_says_how_it_stands_to_the_published_model(communities, model, tmp_path, out, capsys):
    shutil.copytree(model, out)
    options = {"labels": communities[1], "repeats": 1}
    assert sparkwalk.evaluate_classes(out, **options).data["published"] == {"scored": True, "differences": []}
    assert sparkwalk.evaluate_classes(out, dimensions=8, **options).data["published"] == {
        "scored": False,
        "differences": ["--dimensions is 8, not 16"],
    }
    other = write_edges(tmp_path / "e.csv", planted(300, 3, seed=2))
    sparkwalk.partition(other, out, warm_start=model)
    main(["evaluate", "links", str(out)])
    assert "edges were hidden from it; it has other edges." in capsys.readouterr().out
    assert "This scored the published model." in sparkwalk.report(out).html


def test_recorded_wishes_lapse_where_they_cannot_be_met(model, out, capsys):
    shutil.copytree(model, out)
    record = json.loads((out / "recorded.json").read_text())
    record["settings"] |= {"cluster.workers": 900, "cluster.memory": 1e6, "graph.shards": 64}
    record["given"] += ["cluster.workers", "cluster.memory", "graph.shards"]
    (out / "recorded.json").write_text(json.dumps(record))
    main(["embed", str(out)])
    summary = capsys.readouterr().err
    assert all(
        words in summary
        for words in ("--workers 900 lapses", "--worker-memory 1000000.0 lapses", "on 1 worker")
    )
    assert json.loads((out / "recorded.json").read_text())["settings"]["cluster.workers"] == 900


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("embed", "--epochs=3"),
        ("train", "--batch-size=3"),
        ("embed", "--hide=0.3"),
        ("embed", "--repeats=3"),
        ("embed", "--score=dot"),
        ("embed", "--q=2"),
        ("embed", "--layers=8"),
        ("embed", "--warm-share=0.5"),
        ("embed", "--label-column=x"),
        ("embed --model=sdne", "--walk-length=5"),
        ("embed --dry-run", "--epochs=3"),
        ("evaluate links", "--hide=0.3"),
        ("evaluate links", "--max-lost=0.3"),
        ("evaluate ranking", "--train-ratio=0.3"),
        ("report", "--dimensions=8"),
    ],
)
def test_a_flag_that_nothing_would_use_is_refused(model, capsys, command, flag):
    with pytest.raises(SystemExit) as stop:
        main([*command.split(), str(model), flag])
    assert (stop.value.code, f"{flag.partition('=')[0]} does nothing" in capsys.readouterr().err) == (2, True)


def test_config_keys_recorded_settings_and_later_steps_flags_pass(communities, tmp_path, out):
    (tmp_path / "all.toml").write_text(
        "[deep]\nepochs = 3\n[sdne]\nalpha = 1\n[walk]\nq = 2\n[evaluate]\nhide = 0.3"
    )
    later = {"repeats": 2, "hide": 0.2, "max_drift": 0.5, "workers": 1}
    sparkwalk.partition(communities[0], out, config=tmp_path / "all.toml", **later, **QUICK)
    assert sparkwalk.publish(out)["publish"]["rows"] == 300


def test_a_pajek_file_follows_a_later_change_of_direction(tmp_path, out):
    (tmp_path / "g.net").write_text("*Vertices 3\n*Edges\n1 2 5\n*Arcs\n2 3 7\n")
    start(tmp_path / "g.net", out)
    assert arcs_of(start(None, out, directed=True)[1]) == {(1, 2): 5, (2, 1): 5, (2, 3): 7}
    start(tmp_path / "g.net", out, directed=True)
    assert arcs_of(start(None, out, directed=False)[1]) == {(1, 2): 5, (2, 1): 5, (2, 3): 7, (3, 2): 7}


def test_a_stage_is_built_again_after_a_fix_to_the_code(model, tmp_path, out):
    shutil.copytree(model, out)
    package = shutil.copytree(Path(sparkwalk.__file__).parent, tmp_path / "lib" / "sparkwalk")
    with (package / "store" / "graph.py").open("a") as source:
        source.write("\n\ndef default_shards(nodes):\n    return 8\n")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    result = subprocess.run(
        sparkwalk_command("partition", out, "--json"), env=environment, capture_output=True
    )
    assert json.loads(result.stdout)["stages"][-1]["facts"]["shards"] == 8


@pytest.mark.parametrize("changing", ["edges", "edges and warm start", "seed"])
def test_many_nights_in_one_folder_stay_within_three_times_one(tmp_path, out, changing):
    sparkwalk.publish(night(tmp_path, 0), out, **QUICK)
    first, options = size_of(out), {"warm_start": out} if "warm" in changing else {}
    for number in range(1, 6):
        yesterday = json.loads((out / "published.json").read_text())["files"]
        edges, seed = (0, number) if changing == "seed" else (number, 0)
        sparkwalk.publish(night(tmp_path, edges), out, seed=seed, **QUICK, **options)
        assert size_of(out) < 3 * first
        assert set(yesterday) < {file.name for file in out.glob("stages/train/*/*")}
    assert fresh(sparkwalk.publish(out)) == []


def test_a_live_run_outlasts_the_nights_that_pass_it(tmp_path, out):
    class Slow(sparkwalk.Listener):
        def started(self, stage):
            if stage == "train":
                waiting.set()
                assert resume.wait(300)

    waiting, resume, edges = Event(), Event(), night(tmp_path, 9)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(sparkwalk.publish, edges, out, listener=Slow(), **QUICK)
        assert waiting.wait(300)
        for number in range(3):
            sparkwalk.publish(night(tmp_path, number), out, **QUICK)
        assert len(list(out.glob("stages/walk/*.json"))) == 2
        resume.set()
        slow.result()
    sparkwalk.publish(edges, tmp_path / "alone", **QUICK)
    assert published(out).equals(published(tmp_path / "alone"))


def test_after_clean_a_departed_id_is_nowhere_and_the_run_goes_on(tmp_path, out):
    def holders(text):
        tables = {file: str(pq.read_table(file).to_pydict()) for file in out.rglob("*.parquet")}
        files = (file for file in out.rglob("*") if file.is_file())
        return [file for file in files if text in (tables.get(file) or file.read_text(errors="ignore"))]

    sparkwalk.publish(night(tmp_path, 0), out, **QUICK)
    sparkwalk.report(out)
    sparkwalk.publish(night(tmp_path, 1), out, warm_start=out)
    uncleaned = shutil.copytree(out, tmp_path / "uncleaned")
    assert holders("n0x")
    sparkwalk.clean(out)
    assert holders("n0x") == []
    assert not (out / "report.html").exists()
    assert "train" not in fresh(sparkwalk.publish(out))
    drifts = [sparkwalk.publish(folder, seed=1)["drift"] for folder in (out, uncleaned)]
    assert (drifts[0], published(out)) == (drifts[1], published(uncleaned))
