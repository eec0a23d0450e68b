# Databricks notebook source
# MAGIC %md
# MAGIC # Choosing a walk
# MAGIC Each walk is scored by link prediction on the same hidden edges, so the differences are paired.
# MAGIC With `edges` left empty, the notebook makes a graph with communities and hubs.

# COMMAND ----------

dbutils.widgets.text("edges", "", "Edge table or path")
dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/walks", "Run folder")
dbutils.widgets.text("repeats", "5", "Splits")
dbutils.widgets.text("methods", "walk=rlp-mhrw; walk=rw; walk=mhrw; walk=node2vec p=0.25 q=4", "Methods")

# COMMAND ----------

import sparkwalk

out = dbutils.widgets.get("out")
edges = dbutils.widgets.get("edges") or spark.range(4000).selectExpr(
    "id % 500 AS source",
    "int(pow(pmod(hash(id), 1000) / 1000, 2) * 100) * 5 + (id + int(id % 7 = 0)) % 5 AS target",
)
methods = [method.strip() for method in dbutils.widgets.get("methods").split(";")]
comparison = sparkwalk.compare("links", edges, out, methods=methods, repeats=dbutils.widgets.get("repeats"))
display(comparison.to_pandas())

# COMMAND ----------

# MAGIC %md A difference counts if it is well beyond its spread. Hadamard is the operator that a dot product feels.

# COMMAND ----------

best = max(methods, key=lambda method: comparison.results[method]["auc"]["hadamard"])
print(f"The best Hadamard AUC is that of {best}.")
displayHTML(sparkwalk.report(out).html)
