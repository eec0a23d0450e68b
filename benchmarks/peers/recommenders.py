"""`implicit`'s ALS and item-kNN: TRAIN LISTS K SEED SETTINGS…

TRAIN is a Parquet or tab-separated table whose first two columns are users and items. Each of the SETTINGS is JSON,
such as {"model": "als", "factors": 64}, and gets a file of `source, target` in the folder LISTS, best first.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender, TFIDFRecommender
from scipy import sparse
from threadpoolctl import threadpool_limits

NEIGHBOURS = {"cosine": CosineRecommender, "tfidf": TFIDFRecommender, "bm25": BM25Recommender}

train, lists, k, seed, *trials = sys.argv[1:]
table = pd.read_parquet(train) if train.endswith(".parquet") else pd.read_csv(train, sep="\t")
(user, users), (item, items) = (pd.factorize(table.iloc[:, end]) for end in (0, 1))
matrix = sparse.csr_matrix((np.ones(len(table), np.float32), (user, item)))
matrix.data[:] = 1
for number, settings in enumerate(map(json.loads, trials)):
    name = settings.pop("model")
    with threadpool_limits(1, "blas"):  # as its makers advise: it has threads of its own
        if name == "als":
            model, own = AlternatingLeastSquares(**settings, random_state=int(seed)), matrix
        else:
            model, own = NEIGHBOURS[name](**settings), matrix.astype(float)
        model.fit(own, show_progress=False)
    best, _ = model.recommend(np.arange(len(users)), own, int(k))
    row, rank = np.nonzero(best >= 0)
    pd.DataFrame({"source": users[row], "target": items[best[row, rank]]}).to_parquet(
        Path(lists, f"{number}.parquet")
    )
