"""What a program, its editor and its type checker see of each function."""

import doctest
import inspect
import pydoc
import re
import rlcompleter
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, planted, write_edges
from sparkwalk import GateError, InputError
from sparkwalk.api import stub
from sparkwalk.api.wording import in_python_terms
from sparkwalk.cli import main
from sparkwalk.settings import SETTINGS

FUNCTIONS = [name for name in sparkwalk.__all__ if name.islower()]
STUB = Path(sparkwalk.__file__).with_suffix(".pyi")


@pytest.fixture(scope="module")
def demo(communities, tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("demo")
    write_edges(folder / "edges.csv", planted(300, 3, seed=1), "source,target")
    write_edges(folder / "new_edges.csv", [(300, 3), (300, 6), (300, 9)], "source,target")
    shutil.copy(communities[1], folder / "labels.csv")
    sparkwalk.publish(folder / "edges.csv", folder / "runs" / "demo")
    return folder


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_runs(name, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "here"))
    names = {"sparkwalk": sparkwalk, "pd": pd}
    test = doctest.DocTestParser().get_doctest(getattr(sparkwalk, name).__doc__, names, name, None, None)
    assert f"sparkwalk.{name}(" in "".join(example.source for example in test.examples)
    assert doctest.DocTestRunner().run(test).failed == 0


def test_names_are_known_before_anything_is_imported():
    code = "import sys, sparkwalk; print(*dir(sparkwalk)); assert 'numpy' not in sys.modules"
    names = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert [name for name in names if not name.startswith("_")] == sparkwalk.__all__
    assert rlcompleter.Completer({"sparkwalk": sparkwalk}).attr_matches("sparkwalk.em") == [
        "sparkwalk.embed("
    ]


def test_help_has_the_settings_that_a_function_uses_and_no_others():
    page = pydoc.render_doc(sparkwalk.embed, renderer=pydoc.plaintext)
    assert "dimensions: int | None = 128" in page
    assert f"dimensions: {SETTINGS['train.dimensions'].help}" in page
    assert "--" not in page
    shown = {name: set(inspect.signature(getattr(sparkwalk, name)).parameters) for name in FUNCTIONS}
    assert {name for name in shown if "search" in shown[name]} - {"open"} == {"predict_links"}
    assert shown["clean"] == {"out", "master", "timeout", "config", "set", "spark", "listener"}
    assert {"hide", "min_recall"} <= shown["evaluate_ranking"] - shown["evaluate_links"]
    assert set().union(*shown.values()) >= {setting.argument for setting in SETTINGS.values()}


def test_the_stub_is_current():
    assert STUB.read_text(encoding="utf-8") == stub.stub()


def test_a_type_checker_sees_settings_and_results(tmp_path):
    """It reads the stub alone, which is quick."""
    (tmp_path / "sparkwalk").mkdir()
    shutil.copy(STUB, tmp_path / "sparkwalk")
    (tmp_path / "use.py").write_text(
        "import sparkwalk\n"
        "class Frame: columns = ['source', 'target']\n"
        "sparkwalk.train('e.csv', 'out', dimensions=8, source=2, start='random', max_lost='none')\n"
        "sparkwalk.train('e.csv', 'out', dimension=8)\n"
        "sparkwalk.train('e.csv', 'out', dimensions='many')\n"
        "sparkwalk.evaluate_links('out', hide=0.2)\n"
        "reveal_type(sparkwalk.embed(Frame(), 'out'))\n"
    )
    (tmp_path / "sparkwalk" / "api").mkdir()
    (tmp_path / "sparkwalk" / "api" / "results.pyi").write_text("Place = str\nclass Summary: ...\n")
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "--ignore-missing-imports", "use.py"]
    said = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"use.py:(\d): error", said) == ["4", "5", "6"], said
    assert 'Revealed type is "use.Frame"' in said


def test_python_hears_of_arguments_and_the_command_line_of_flags(tmp_path, out, capsys):
    edges = write_edges(
        tmp_path / "Give EDGES --weight none.csv",
        [(1, 2, 1), (2, 3, "use --seed 3"), (3, 4, 2)],
        "src,dst,weight",
    )
    with pytest.raises(InputError) as error:
        sparkwalk.embed(edges, out)
    with pytest.raises(SystemExit):
        main(["embed", str(edges), str(out), "--quiet"])
    said = capsys.readouterr().err.removeprefix("sparkwalk: ").strip()
    assert str(error.value) == said.replace("--skip-bad-rows", "skip_bad_rows=True") != said
    assert str(edges) in said


def test_a_failed_gate_keeps_its_result(communities, out):
    with pytest.raises(GateError, match=r"below min_auc=0\.99") as error:
        sparkwalk.evaluate_links(communities[0], out, min_auc=0.99, **QUICK)
    assert error.value.result["auc"]["hadamard"] < 0.99


@pytest.mark.parametrize(
    ("flags", "python"),
    [
        ("Add --source 2 --target 3 --weight none.", 'Add source=2, target=3, weight="none".'),
        ("Name them with --source and --target.", "Name them with `source` and `target`."),
        ("Add --header; or --no-header if not.", "Add header=True; or header=False if not."),
        ("Add --target-list '|' if so.", 'Add target_list="|" if so.'),
        ("Add --label-list , if so; or --model gevi-v1", 'Add label_list="," if so; or model="gevi-v1"'),
        (
            "--directed does nothing for `predict links --new`.",
            "`directed` does nothing for `predict_links`.",
        ),
        ("Add --model sdne or hlane, or leave it out.", 'Add model="sdne" or "hlane", or leave it out.'),
        ("Give EDGES before OUT.", "Give `edges` before `out`."),
        ("Start Spark with --packages a:b --conf c=d.", None),
        ("Cannot read /data/--weight or a--seed or --seed.csv", None),
        ("The model has no node 'a --seed 3', nor \"it's --seed\".", None),
        (
            "x has the columns IN, OUT must, --weight. Add --header.",
            "x has the columns IN, OUT must, --weight. Add header=True.",
        ),
    ],
)
def test_flags_are_reworded_and_data_is_not(flags, python):
    assert in_python_terms(flags) == (python or flags)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"explian": True}, " Did you mean 'explain'?"),
        ({"skip_bad": True}, " Did you mean 'skip_bad_rows'?"),
        ({"verbose": True}, ""),
        ({"dimension": 3}, ""),
        ({"set": {"evaluate.colour": 1}}, ""),
        ({"set": {"label.header": True}}, " Did you mean 'labels.header'?"),
    ],
)
def test_only_a_close_name_is_suggested(options, advice, out):
    with pytest.raises(InputError, match=f"no setting '[^']*'.{re.escape(advice)}$"):
        sparkwalk.predict_links(out, "links", **options)
