# Databricks notebook source
# MAGIC %md
# MAGIC # Typed graphs
# MAGIC From three tables to answers: which products are alike, what to offer a customer, and who is in which segment.
# MAGIC Customer 42, product 42 and brand 42 are three nodes. The notebook makes a shop whose customers have ten tastes;
# MAGIC put your own tables in its place.

# COMMAND ----------

dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/typed", "Folder")

# COMMAND ----------

import sparkwalk

folder = dbutils.widgets.get("out")
visits = spark.range(4000).selectExpr(
    "id % 400 AS customer",
    "pmod(hash(id), 30) * 10 + IF(id % 7 = 0, pmod(hash(-id), 10), id % 10) AS product",
    "pmod(hash(id, 1), 10) AS mood",
)
purchases = visits.where("mood < 6").drop("mood")
views = visits.where("mood > 2").drop("mood")
brands = spark.range(300).selectExpr("id AS product", "id % 50 AS brand")

# COMMAND ----------

# MAGIC %md Each table is a relation between two types. First the honest test: hide some purchases, and find them again.

# COMMAND ----------

graph = {
    ("customer", "bought", "product"): purchases,
    ("customer", "viewed", "product"): views,
    ("product", "made_by", "brand"): brands,
}
ranking = sparkwalk.evaluate_ranking(graph, f"{folder}/run", relation="bought")
print("recall@10:", ranking["recall_at"]["10"])
print("of the bestsellers:", ranking["baselines"]["popularity"]["recall_at"]["10"])
print(*ranking.notes)

# COMMAND ----------

# MAGIC %md Then train on everything. A product's neighbours are products, and an offer is one that was not bought yet.

# COMMAND ----------

display(sparkwalk.embed(f"{folder}/run"))
display(sparkwalk.similar(f"{folder}/run", 42, type="product"))
display(sparkwalk.predict_links(f"{folder}/run", f"{folder}/offers", relation="bought", k=5))

# COMMAND ----------

# MAGIC %md The segments of a hundred customers give those of the others. No product or brand gets one.

# COMMAND ----------

known = spark.range(100).selectExpr("id", "concat('segment ', id % 10) AS label")
segments = sparkwalk.predict_classes(f"{folder}/run", f"{folder}/segments", labels={"customer": known})
display(segments)
displayHTML(sparkwalk.report(f"{folder}/run").html)
