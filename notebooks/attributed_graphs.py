# Databricks notebook source
# MAGIC %md
# MAGIC # Graphs with attributes
# MAGIC GeVI learns from edges and node features. HLANE also learns from a tree of labels, and needs PyTorch.
# MAGIC With no tables, the notebook makes a catalogue whose links tell the department, and whose words the shelf.

# COMMAND ----------

dbutils.widgets.text("edges", "", "Edge table")
dbutils.widgets.text("features", "", "Feature table, such as id and text")
dbutils.widgets.text("labels", "", "Table of id and label, with / between levels")
dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/attributed", "Run folder")

# COMMAND ----------

import sparkwalk

out, nodes = dbutils.widgets.get("out"), spark.range(360)
edges = dbutils.widgets.get("edges") or spark.range(2500).selectExpr(
    "id % 360 AS source", "pmod(hash(id), 120) * 3 + IF(id % 7 = 0, pmod(hash(-id), 3), id % 3) AS target"
)
features = dbutils.widgets.get("features") or nodes.selectExpr(
    "id", "concat('shelf', id % 4, ' word', pmod(hash(id), 30), ' word', pmod(hash(-id), 30)) AS text"
)
labels = dbutils.widgets.get("labels") or nodes.selectExpr(
    "id", "concat('department', id % 3, '/shelf', id % 2) AS label"
)

# COMMAND ----------

# MAGIC %md All three models meet the same splits. HLANE is trained anew on each split's training labels.

# COMMAND ----------

comparison = sparkwalk.compare(
    "classes",
    edges,
    out,
    methods=["model=skipgram", "model=gevi-v1", "model=hlane"],
    features=features,
    labels=labels,
    label_separator="/",
    train_ratio=0.8,
    repeats=2,
)
display(comparison.to_pandas())

# COMMAND ----------

# MAGIC %md Publish GeVI's vectors, and look at them.

# COMMAND ----------

display(sparkwalk.embed(out, model="gevi-v1"))
displayHTML(sparkwalk.report(out).html)
