# Databricks notebook source
# MAGIC %md
# MAGIC # Quick start
# MAGIC From an edge table to one vector for each node. Install the sparkwalk wheel on the cluster first.
# MAGIC With `edges` left empty, the notebook makes a graph of five communities.

# COMMAND ----------

dbutils.widgets.text("edges", "", "Edge table or path")
dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/quick_start", "Run folder")
dbutils.widgets.text("table", "", "Table to replace with the vectors")
dbutils.widgets.dropdown("dimensions", "128", ["32", "64", "128", "256"], "Dimensions")

# COMMAND ----------

import sparkwalk

out = dbutils.widgets.get("out")
edges = dbutils.widgets.get("edges") or spark.range(5000).selectExpr(
    "id % 500 AS source", "pmod(hash(id), 100) * 5 + IF(id % 7 = 0, pmod(hash(-id), 5), id % 5) AS target"
)
options = {"dimensions": dbutils.widgets.get("dimensions")}

# COMMAND ----------

# MAGIC %md What will it take? This reads the edges, and writes nothing.

# COMMAND ----------

for cost in sparkwalk.dry_run(edges, out, **options).costs:
    print(
        f"{cost.stage:<10}{cost.seconds:8.0f} s{cost.memory / 1e6:8.1f} MB of memory{cost.disk / 1e6:8.1f} MB of disk"
    )

# COMMAND ----------

vectors = sparkwalk.embed(edges, out, output_table=dbutils.widgets.get("table") or None, **options)
display(vectors)

# COMMAND ----------

# MAGIC %md The nearest nodes to one; and clusters, by Spark ML.

# COMMAND ----------

from pyspark.ml.clustering import KMeans

display(sparkwalk.similar(out, vectors.where("trained").first().id, k=5))
points = sparkwalk.to_ml(vectors)
display(KMeans(k=5, seed=0, maxIter=10).fit(points).transform(points).groupBy("prediction").count())

# COMMAND ----------

# MAGIC %md Was it worth it? Hide half the edges, and see whether the vectors beat the plain baselines.

# COMMAND ----------

links = sparkwalk.evaluate_links(out)
print(links["auc"], links["baselines"])
displayHTML(sparkwalk.report(out).html)
