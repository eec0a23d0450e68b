"""The manual's recipes, as they stand. In the sample graph, a node's community is `id % 20`."""

import re
import subprocess
import sys

from sklearn.metrics import adjusted_rand_score

import sparkwalk
from servers import ROOT


def test_each_recipe_gives_what_it_promises(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, ROOT / "examples/communities.py", "runs/sample"], check=True)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S):
        exec(block, names)

    def within(pairs):
        return (pairs["source"] % 20 == pairs["target"] % 20).mean()

    assert names["ranking"]["recall_at"][10] > 0.05
    assert (len(names["offers"]), within(names["offers"]) > 0.95) == (10_000, True)
    guesses, clusters = names["guesses"], names["clusters"]
    assert len(guesses) == 1800
    assert (guesses["label"].astype(int) == guesses["id"] % 20).mean() > 0.95
    assert adjusted_rand_score(clusters["id"] % 20, clusters["cluster"]) > 0.9
    assert within(names["odd"]) < 0.02
    assert names["summary"]["drift"]["drift"] < 0.05
    assert "Nothing is published" in capsys.readouterr().out
    assert 2000 in sparkwalk.open("runs/recipes")
