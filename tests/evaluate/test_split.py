import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import sparkwalk
from graphs import QUICK, matrix_of, published, write_edges
from sparkwalk import GateError, InputError
from sparkwalk.cli import main
from sparkwalk.evaluate import bounds

NODES = {"train": range(60), "val": range(60, 150), "test": range(150, 290)}
ROWS = [(node, part) for part, nodes in NODES.items() for node in nodes]
NOISY = np.where(np.random.default_rng(0).random(300) < 0.25, 0, np.arange(300) % 3)


@pytest.fixture
def tables(tmp_path):
    return {
        "labels": write_edges(tmp_path / "labels.csv", list(enumerate(NOISY.tolist())), "id,label"),
        "split": write_edges(tmp_path / "split.csv", ROWS, "id,split"),
    }


def test_f1_on_val_and_on_test_equals_scikit_learns(communities, tables, out):
    sparkwalk.embed(communities[0], out, **QUICK)
    result = sparkwalk.evaluate_classes(out, **tables)

    vectors, train = matrix_of(published(out)), NODES["train"]
    vectors = vectors - vectors[train].mean(axis=0)
    vectors *= 3 / np.sqrt((vectors[train] ** 2).sum(axis=1).mean())
    model = LogisticRegression(tol=1e-8, max_iter=1000).fit(vectors[train], NOISY[train])
    for part in ("val", "test"):
        for average in ("micro", "macro"):
            expected = f1_score(NOISY[NODES[part]], model.predict(vectors[NODES[part]]), average=average)
            assert result[f"{average}_f1"][part] == pytest.approx(expected)
    assert result.data["published"]["scored"]


def test_a_dataframe_on_spark_gives_the_scores_of_a_file(communities, tables, shared_spark, tmp_path):
    local = sparkwalk.evaluate_classes(communities[0], tmp_path / "local", **QUICK, **tables)
    tables["split"] = shared_spark.createDataFrame([row[::-1] for row in ROWS[::-1]], "split string, id long")
    on_spark = sparkwalk.evaluate_classes(communities[0], tmp_path / "spark", **QUICK, **tables)
    assert (on_spark.repeats, on_spark.data["split"]) == (local.repeats, local.data["split"])


def test_rows_that_cannot_be_scored_are_counted_and_shown(communities, tables, out, capsys):
    write_edges(tables["labels"], [(node, node % 3) for node in range(1, 300)], "id,label")
    write_edges(tables["split"], [*ROWS, (1, "train"), (900, "val"), (901, "test")], "id,split")
    sparkwalk.embed(communities[0], out, **QUICK)
    command = ["evaluate", "classes", str(out), *(f"--{name}={file}" for name, file in tables.items())]
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["data"]["split"] == {
        "sizes": {"train": 59, "val": 90, "test": 140},
        "unknown_nodes": 2,
        "isolated_nodes": 0,
        "unlabelled_nodes": 1,
    }
    main(command)
    printed = capsys.readouterr()
    assert printed.out.split()[:3] == ["split", "val", "test"]
    assert "59 train, 90 val, 140 test; 2 unknown nodes left out" in printed.err
    assert "<th>split</th><th>val</th><th>test</th>" in sparkwalk.report(out).html


@pytest.mark.parametrize(
    ("rows", "header", "options", "message"),
    [
        ([*ROWS, (295, "dev")], "id,split", {}, "takes train, val or test, not 'dev'"),
        ([*ROWS, (5, "test")], "id,split", {}, "the id '5' in both test and train"),
        (ROWS[60:], "id,split", {}, "It has no train rows"),
        ([*ROWS[:150], (900, "test")], "id,split", {}, r"Its test rows have ids such as \['900'\]"),
        ([(900, "train"), (901, "test")], "id,split", {}, "No train row"),
        (ROWS, "id,fold", {}, "needs the columns id and split"),
        (ROWS, "id,split", {"train_ratio": 0.5}, "`train_ratio` or `split`, not both"),
        (ROWS[:60] + ROWS[150:], "id,split", {"min_f1": 0.5}, "`min_f1` judges by the val nodes"),
    ],
)
def test_a_bad_split_is_refused_before_training(communities, tables, out, rows, header, options, message):
    write_edges(tables["split"], rows, header)
    with pytest.raises(InputError, match=message):
        sparkwalk.evaluate_classes(communities[0], out, **tables, **options)
    assert not (out / "stages" / "walk").exists()


def test_a_split_without_val_is_scored_but_chooses_no_method(communities, tables, out):
    write_edges(tables["split"], ROWS[:60] + ROWS[150:], "id,split")
    assert list(sparkwalk.evaluate_classes(communities[0], out, **QUICK, **tables)["micro_f1"]) == ["test"]
    with pytest.raises(InputError, match="A comparison judges by the val nodes"):
        sparkwalk.compare("classes", out, methods=["window=4", "window=2"], repeats=2)


def test_gates_and_comparisons_go_by_val_alone(communities, tables, out):
    wrong_on_test = [(node, (node + (node in NODES["test"])) % 3) for node in range(300)]
    write_edges(tables["labels"], wrong_on_test, "id,label")
    sparkwalk.embed(communities[0], out, **QUICK, **tables, min_f1=0.8)
    comparison = sparkwalk.compare("classes", out, methods=["window=4", "window=2"], repeats=2)
    assert {line.measure for line in comparison.lines()} == {"Micro-F1 on val", "Macro-F1 on val"}
    assert comparison.results["window=4"]["micro_f1"]["test"] < 0.2
    assert len(set(comparison.results["window=4"].data["models"])) == 2

    # The gate keeps its copy of the split, also for new edges.
    tables["split"].unlink()
    write_edges(tables["labels"], [(node, node // 2 % 3) for node in range(300)], "id,label")
    with pytest.raises(GateError, match="Micro-F1 on val"):
        sparkwalk.embed(communities[0], out, **QUICK, labels=tables["labels"])


def test_a_recorded_split_holds_until_it_is_replaced(communities, tables, out, tmp_path):
    def columns(*places, **options):
        return list(sparkwalk.evaluate_classes(*places, **options)["micro_f1"])

    assert columns(communities[0], out, **QUICK, **tables) == columns(out) == ["val", "test"]
    assert columns(out, train_ratio=0.3) == ["0.3"]
    assert columns(out, split="none") == ["0.1", "0.5"]
    sparkwalk.embed(out)
    labels = tables["labels"]
    assert columns(communities[0], tmp_path / "warm", warm_start=out, labels=labels) == ["0.1", "0.5"]
    assert columns(communities[0], out, **QUICK, labels=labels, train_ratio=0.3) == ["0.3"]
    assert columns(out, split=tables["split"]) == ["val", "test"]


@pytest.mark.parametrize("command", [sparkwalk.embed, sparkwalk.evaluate_links])
def test_a_command_with_no_use_for_a_split_refuses_it(communities, tables, out, command):
    with pytest.raises(InputError, match="`split` does nothing"):
        command(communities[0], out, split=tables["split"])


def test_a_large_split_is_sampled_within_its_parts(communities, tables, out, monkeypatch):
    monkeypatch.setattr(bounds, "MOST_LABELLED", 100)
    monkeypatch.setattr(bounds, "SAMPLED_NODES", 80)
    wrong_on_test = [(node, (node + (node in NODES["test"])) % 3) for node in range(300)]
    write_edges(tables["labels"], wrong_on_test, "id,label")
    result = sparkwalk.evaluate_classes(communities[0], out, **QUICK, **tables)
    assert result.sample["test_nodes"] == {"val": {"used": 80, "of": 90}, "test": {"used": 80, "of": 140}}
    assert result["micro_f1"] == pytest.approx({"val": 1, "test": 0}, abs=0.1)


def test_hlane_sees_only_the_train_labels(communities, words, tables, out):
    sparkwalk.evaluate_classes(
        communities[0], out, **QUICK, **tables, model="hlane", features=words, epochs=2
    )
    parts = [pd.read_parquet(file) for file in out.glob("stages/train/*/part-*")]
    rows = pd.concat(part for part in parts if "levels" in part)
    assert sorted(rows["id"][rows["labels_seen"]]) == list(NODES["train"])
