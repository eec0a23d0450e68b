"""What test_runtimes.py runs in each environment, beside the pipeline and the notebooks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import sparkwalk
from graphs import QUICK, matrix_of, published
from sparkwalk.engine.blas import _pools, one_thread
from sparkwalk.engine.shape import transports
from sparkwalk.errors import DamagedError


def finds_the_communities(out):
    table = published(out)
    found = KMeans(3, n_init=5, random_state=0).fit_predict(matrix_of(table))
    return adjusted_rand_score(np.asarray(table["id"]) % 3, found) > 0.8


def test_a_plain_install_searches_by_an_index_reports_and_looks_up(communities, tmp_path, out):
    edges = pd.read_csv(communities[0], header=None)
    assert len(sparkwalk.embed(edges, out, **QUICK)) == 300
    assert finds_the_communities(out)
    sparkwalk.predict_links(out, tmp_path / "links", search="approximate")
    links = pd.read_parquet(tmp_path / "links")
    assert (links["source"] % 3 == links["target"] % 3).mean() > 0.9
    assert sparkwalk.report(out).figures
    with sparkwalk.open(out) as model:
        assert (model.similar([3, 6], k=3)["neighbour"] % 3 == 0).all()
        assert set(model.recommend(3)["target"]) == set(links["target"][links["source"] == 3])


def test_a_plain_install_notices_a_changed_byte(communities, out):
    sparkwalk.walk(communities[0], out, **QUICK)
    file = min(out.glob("stages/walk/*/*.parquet"))
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(DamagedError):
        sparkwalk.export("walks", out, out.with_name("walks"))


def test_a_plain_install_keeps_numpy_on_one_thread():
    with one_thread():
        assert {get_threads() for get_threads, _ in _pools(0)} == {1}


@pytest.mark.parametrize("model", ["sdne", "hlane"])
@pytest.mark.parametrize("transport", transports())
def test_a_deep_model_on_two_workers(spark, communities, words, out, model, transport):
    inputs = {"features": words, "labels": communities[1]} if model == "hlane" else {}
    options = {"model": model, "dimensions": 16, "workers": 2, "transport": transport}
    assert sparkwalk.publish(communities[0], out, **inputs, **options)["train"]["workers"] == 2
    assert finds_the_communities(out)
