# Databricks notebook source
# MAGIC %md
# MAGIC # Recommendations
# MAGIC From purchases to each customer's best new products. Customer 42 is not product 42, so the graph is bipartite.
# MAGIC With `purchases` left empty, the notebook makes a shop whose customers have ten tastes.

# COMMAND ----------

dbutils.widgets.text("purchases", "", "Table of customer, product and bought")
dbutils.widgets.text("split_at", "2025-10-01", "Test on purchases from")
dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/shop", "Folder")

# COMMAND ----------

import sparkwalk

folder = dbutils.widgets.get("out")
purchases = dbutils.widgets.get("purchases") or spark.range(6000).selectExpr(
    "id % 500 AS customer",
    "pmod(hash(id), 30) * 10 + IF(id % 7 = 0, pmod(hash(-id), 10), id % 10) AS product",
    "date_add(DATE '2025-01-01', pmod(hash(id, 1), 365)) AS bought",
)

# COMMAND ----------

# MAGIC %md First the honest test: train on the past, and rank what was bought later, beside the bestsellers.

# COMMAND ----------

columns = {"source": "customer", "target": "product", "time": "bought"}
ranking = sparkwalk.evaluate_ranking(
    purchases, f"{folder}/run", bipartite=True, split_at=dbutils.widgets.get("split_at"), **columns
)
print("recall@10:", ranking["recall_at"]["10"])
print("of the bestsellers:", ranking["baselines"]["popularity"]["recall_at"]["10"])

# COMMAND ----------

# MAGIC %md Then train on everything, and recommend by the same score. Nothing that a customer has bought comes back.

# COMMAND ----------

sparkwalk.embed(f"{folder}/run")
display(sparkwalk.predict_links(f"{folder}/run", f"{folder}/recommendations", k=10))
displayHTML(sparkwalk.report(f"{folder}/run").html)
