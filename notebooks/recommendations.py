# Databricks notebook source
# MAGIC %md
# MAGIC # Recommendations
# MAGIC From check-ins or purchases to each user's best new items, beside `implicit`'s ALS and item-kNN. Install the
# MAGIC sparkwalk wheel and `implicit` on the cluster first.
# MAGIC
# MAGIC It is written for Gowalla's check-ins (Cho, Myers and Leskovec 2011), in the split that LightGCN published:
# MAGIC 29,858 users and 40,981 places. Give its two parts, or your own, as tables of `user` and `item`. With `train`
# MAGIC left empty, the notebook makes a small shop whose customers have ten tastes.

# COMMAND ----------

dbutils.widgets.text("train", "", "Table of user and item to learn from")
dbutils.widgets.text("test", "", "Table of user and item to test on")
dbutils.widgets.text("out", "/Volumes/main/default/sparkwalk/recommendations", "Folder")

# COMMAND ----------

import numpy as np
import pandas as pd

import sparkwalk

folder = dbutils.widgets.get("out")
if dbutils.widgets.get("train"):
    train, test = (
        spark.table(dbutils.widgets.get(part)).select("user", "item") for part in ("train", "test")
    )
else:
    shop = spark.range(6000).selectExpr(
        "id % 500 AS user", "pmod(hash(id), 30) * 10 + IF(id % 7 = 0, pmod(hash(-id), 10), id % 10) AS item"
    )
    train, test = (shop.distinct().where(f"pmod(hash(user, item), 5) {sign} 0") for sign in (">", "="))

# COMMAND ----------

# MAGIC %md
# MAGIC ## How good is it?
# MAGIC User 42 is not item 42, so the graph is bipartite. Recall@20 is the share of a user's test items that are among
# MAGIC the 20 suggestions. If your rows have times, give `time="column"` in place of `test`.

# COMMAND ----------

ranking = sparkwalk.evaluate_ranking(train, f"{folder}/run", bipartite=True, test=test)
recalls = {
    "sparkwalk": ranking["recall_at"]["20"],
    "popularity": ranking["baselines"]["popularity"]["recall_at"]["20"],
}
print(ranking.verdict or "No plain baseline does better.")

# COMMAND ----------

# MAGIC %md
# MAGIC `implicit` runs on the driver, so this cell is for a table that fits there. The published recalls on Gowalla are
# MAGIC 0.182 for LightGCN and 0.194 for ChebyCF.

# COMMAND ----------

from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse

known, true = train.toPandas(), test.toPandas()
(user, users), (item, items) = pd.factorize(known["user"]), pd.factorize(known["item"])
matrix = sparse.csr_matrix((np.ones(len(known)), (user, item)))
true = true[true["user"].isin(users) & true["item"].isin(items)]
peers = {"ALS": AlternatingLeastSquares(128, regularization=1, alpha=20), "item-kNN": CosineRecommender(100)}
for name, model in peers.items():
    model.fit(matrix, show_progress=False)
    best, _ = model.recommend(np.arange(len(users)), matrix, 20)
    hits = (best[users.get_indexer(true["user"])] == items.get_indexer(true["item"])[:, None]).any(axis=1)
    recalls[name] = true.assign(hit=hits).groupby("user")["hit"].mean().mean()
display(pd.Series(recalls, name="recall@20").reset_index())

# COMMAND ----------

# MAGIC %md
# MAGIC ## Recommend
# MAGIC This publishes the very model that was measured. Nothing that a user has already comes back, and `because` names
# MAGIC the items of theirs that led to each suggestion.

# COMMAND ----------

sparkwalk.embed(f"{folder}/run")
display(sparkwalk.predict_links(f"{folder}/run", f"{folder}/recommendations", k=10, explain=True))

# COMMAND ----------

# MAGIC %md A user who arrives later needs no new training.

# COMMAND ----------

visitor = pd.DataFrame({"user": "visitor", "item": known["item"][known["user"] == users[0]].astype(str)})
display(sparkwalk.predict_links(f"{folder}/run", f"{folder}/visitor", new=visitor, explain=True))
displayHTML(sparkwalk.report(f"{folder}/run").html)
