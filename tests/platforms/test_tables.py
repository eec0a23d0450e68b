import json
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import pytest
from databricks.sdk.service.jobs import JobSettings

import sparkwalk
from graphs import QUICK
from servers import ROOT
from sparkwalk import InputError, SparkwalkError
from sparkwalk.run.arguments import request
from sparkwalk.run.catalog import write_table


def test_a_delta_table_is_replaced_in_one_transaction(spark, communities, out):
    def widths():
        return [
            tuple(row)
            for row in spark.sql("SELECT size(vector), count(*) FROM delta_vectors GROUP BY 1").collect()
        ]

    sparkwalk.embed(communities[0], out, output_table="delta_vectors", **QUICK)
    with ThreadPoolExecutor(1) as pool:
        second, seen = pool.submit(sparkwalk.publish, out, spark=spark, dimensions=8), []
        while not second.done():
            seen.append(widths())
    assert all(rows in ([(16, 300)], [(8, 300)]) for rows in seen)
    space = second.result()["publish"]["space"]
    assert spark.table("delta_vectors").schema["vector"].metadata == {"space": space}
    assert dict(spark.sql("SHOW TBLPROPERTIES delta_vectors").collect())["sparkwalk.space"] == space

    failing = sparkwalk.load(out).where("id < 299 OR isnull(raise_error('the executor was lost'))")
    with pytest.raises(SparkwalkError, match="the executor was lost"):
        write_table(request(None, out).run, failing, "delta_vectors", "other")
    assert widths() == [(8, 300)]
    assert spark.sql("DESCRIBE HISTORY delta_vectors").count() == 2


def test_a_table_keeps_its_format_and_one_of_other_data_is_refused(spark, communities, tmp_path, out):
    columns = "id bigint, vector array<float>, trained boolean"
    spark.sql(f"CREATE TABLE plain_vectors ({columns}) USING parquet LOCATION '{tmp_path}/own'")
    spark.range(3).write.saveAsTable("customers")
    for name, message in [
        ("customers", "would lose them"),
        ("nowhere.vectors", "nowhere"),
        ("a b", "takes a name"),
    ]:
        with pytest.raises(InputError, match=message):
            sparkwalk.embed(communities[0], out, output_table=name)
    assert (spark.table("customers").count(), out.exists()) == (3, False)
    sparkwalk.embed(communities[0], out, output_table="plain_vectors", **QUICK)
    assert spark.table("plain_vectors").count() == spark.read.parquet(str(tmp_path / "own")).count() == 300
    assert (
        dict(row[:2] for row in spark.sql("DESCRIBE EXTENDED plain_vectors").collect())["Provider"]
        == "parquet"
    )


@pytest.mark.parametrize("name", ["databricks-job.json", "databricks-serverless-job.json"])
def test_the_databricks_jobs_have_only_what_its_sdk_knows(name):
    text = (ROOT / "conf" / name).read_text()
    assert JobSettings.from_dict(json.loads(text)).as_dict() == json.loads(text)
    assert f"sparkwalk-{sparkwalk.__version__}-" in text


def test_the_databricks_job_calls_the_wheels_entry_point(spark, communities, out, monkeypatch):
    (task,) = json.loads((ROOT / "conf" / "databricks-job.json").read_text())["tasks"]
    spark.read.csv(str(communities[0]), "src long, dst long").write.saveAsTable("job_edges")
    here = {"main.graph.edges": "job_edges", "main.graph.embeddings": "job_vectors", "0.7": "0.6"}
    here["/Volumes/main/graph/runs/nightly"] = str(out)
    call = task["python_wheel_task"]
    monkeypatch.setattr("sys.argv", ["sparkwalk", *(here.get(word, word) for word in call["parameters"])])
    (entry,) = entry_points(group="console_scripts", name=call["entry_point"])
    assert entry.load()() is None
    assert spark.table("job_vectors").count() == 300


@pytest.mark.parametrize("external", [False, True])
def test_a_plain_table_outlasts_a_damaged_model_and_a_failed_write(
    spark, communities, tmp_path, out, external
):
    name, place = f"kept_{external}", f"LOCATION '{tmp_path}/own'" * external
    spark.sql(f"CREATE TABLE {name} (id bigint, vector array<float>, trained boolean) USING parquet {place}")
    space = sparkwalk.publish(communities[0], out, output_table=name, **QUICK)["publish"]["space"]
    before = sorted(spark.table(name).collect())
    failing = sparkwalk.load(out).where("id < 299 OR isnull(raise_error('the executor was lost'))")
    with pytest.raises(SparkwalkError, match="the executor was lost"):
        write_table(request(None, out).run, failing, name, "other")
    min(out.glob("stages/train/*/part-*")).write_bytes(b"PAR1")
    with pytest.raises(SparkwalkError, match="damaged"):
        sparkwalk.publish(out)
    assert sorted(spark.table(name).collect()) == before
    assert dict(spark.sql(f"SHOW TBLPROPERTIES {name}").collect())["sparkwalk.space"] == space
    assert not spark.catalog.tableExists(f"{name}_sparkwalk_backup")
