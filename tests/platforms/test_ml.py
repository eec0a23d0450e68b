"""The estimator, in Spark ML's own pipelines."""

import doctest
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression

import sparkwalk
from graphs import QUICK, matrix_of, published
from shop import shop
from sparkwalk import InputError
from sparkwalk.ml import NodeEmbedding, NodeEmbeddingModel

IN_A_NEW_PROCESS = """
import sys
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

builder = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
builder = builder.config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
spark = builder.config("spark.ui.enabled", "false").getOrCreate()
rows = PipelineModel.load(sys.argv[1]).transform(spark.range(300).toDF("person")).orderBy("person").collect()
print(*(int(row.prediction) for row in rows))
"""


def vectors_in(frame, order):
    return [row.features and row.features.toArray().tolist() for row in frame.orderBy(order).collect()]


def test_a_saved_pipeline_predicts_in_a_new_process_after_the_run_folder_is_gone(
    spark, communities, tmp_path, out
):
    people = spark.range(100).selectExpr("id AS person", "double(id % 3) AS label")
    embedding = NodeEmbedding(edges=communities[0], out=out, inputCol="person", **QUICK)
    Pipeline(stages=[embedding, LogisticRegression(maxIter=5)]).save(str(tmp_path / "pipeline"))
    pipeline = Pipeline.load(str(tmp_path / "pipeline"))
    fitted = pipeline.fit(people, {pipeline.getStages()[0].dimensions: 8})
    sparkwalk.publish(communities[0], tmp_path / "plain", **QUICK | {"dimensions": 8})
    expected = matrix_of(published(tmp_path / "plain"))
    assert published(out).equals(published(tmp_path / "plain"))

    shutil.rmtree(out)
    fitted.save(place := str(tmp_path / "fitted"))
    loaded = PipelineModel.load(place)
    loaded.write().overwrite().save(place)
    assert vectors_in(loaded.transform(people), "person") == expected[:100].tolist()
    classic = {name: value for name, value in os.environ.items() if "SPARK_CONNECT" not in name}
    printed = subprocess.run(
        [sys.executable, "-c", IN_A_NEW_PROCESS, place],
        env=classic,
        capture_output=True,
        text=True,
        check=False,
    )
    assert printed.returncode == 0, printed.stderr
    assert np.mean(np.array(printed.stdout.split(), int) == np.arange(300) % 3) > 0.9


def test_every_row_stays_and_an_unknown_id_follows_the_policy(spark, communities, out):
    sparkwalk.publish(communities[0], out, **QUICK)
    model, known = (
        NodeEmbeddingModel(sparkwalk.load(out), inputCol="a.b"),
        matrix_of(published(out))[7].tolist(),
    )
    for values in ("'7'), (1, '007'), (2, NULL), (3, '7'", "7D), (1, 7.5D), (2, double('nan')), (3, 7D"):
        rows = spark.sql(f"SELECT * FROM VALUES (0, {values}) AS t(id, `a.b`)")
        assert vectors_in(model.transform(rows), "id") == [known, [0] * 16, [0] * 16, known]
    assert model.transform(rows).columns == ["id", "a.b", "features"]
    assert vectors_in(model.transform(rows, {model.handleInvalid: "null"}), "id") == [
        known,
        None,
        None,
        known,
    ]
    with pytest.raises(Exception, match=r"The model has no node 7\.5"):
        model.transform(rows.where("id < 2"), {model.handleInvalid: "error"}).collect()
    both = model.transform(model.transform(rows), {model.inputCol: "id", model.outputCol: "other"})
    assert both.where("id = 3").first().other.toArray().tolist() == matrix_of(published(out))[3].tolist()


def test_types_come_from_a_param_or_a_column(spark, out):
    vectors = sparkwalk.embed(shop(), out, **QUICK).set_index(["type", "id"])["vector"]
    model, rows = (
        NodeEmbeddingModel(sparkwalk.load(out)),
        spark.sql("SELECT * FROM VALUES (7, 'item'), (7, 'user') AS t(id, kind)"),
    )
    item, user = (vectors[name, 7].tolist() for name in ("item", "user"))
    assert vectors_in(model.transform(rows, {model.typeCol: "kind"}), "kind") == [item, user]
    assert vectors_in(model.transform(rows, {model.nodeType: "user"}), "kind") == [user, user]
    with pytest.raises(InputError, match=r"`nodeType`, which takes brand \| item \| user"):
        model.transform(rows)


def test_params_are_checked_as_settings_are(spark):
    assert "dimensions: The length of a vector" in NodeEmbedding().explainParams()
    for params, message in [
        ({"dimensions": 0}, "`dimensions` .* from 1 to"),
        ({"dimension": 8}, "Did you mean 'dimensions'"),
        ({"handleInvalid": "skip"}, r"zero \| null \| error"),
    ]:
        with pytest.raises(InputError, match=message):
            NodeEmbedding(**params)
    with pytest.raises(InputError, match="`edges` is a table, which cannot be saved"):
        NodeEmbedding(edges=pd.DataFrame({"source": [1], "target": [2]})).write()


def test_the_example_runs(spark):
    test = doctest.DocTestParser().get_doctest(NodeEmbedding.__doc__, {"spark": spark}, "ml", None, None)
    failed, tried = doctest.DocTestRunner().run(test)
    assert (failed, tried) == (0, 4)
