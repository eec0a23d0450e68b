"""A small typed graph to test on, and ways to look at what a run made of it."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from graphs import ids_of

TASTES = 3


def shop(users=150, items=90, seed=0):
    """Users, items and brands all count from 0, and `id % 3` is the taste of each. Most purchases were viewed."""
    random = np.random.default_rng(seed)

    def liked(count):
        user = np.repeat(np.arange(users), count)
        taste = (
            np.where(random.random(len(user)) < 0.9, user, random.integers(TASTES, size=len(user))) % TASTES
        )
        return pd.DataFrame(
            {"user": user, "item": random.integers(items // TASTES, size=len(user)) * TASTES + taste}
        )

    bought = liked(6)
    viewed = pd.concat([bought.sample(frac=0.7, random_state=seed), liked(2)], ignore_index=True)
    return {
        ("user", "bought", "item"): bought,
        ("user", "viewed", "item"): viewed,
        ("item", "made_by", "brand"): pd.DataFrame({"item": range(items), "brand": np.arange(items) % 9}),
    }


def one_table(tables):
    return pd.concat(
        frame.set_axis(["src", "dst"], axis=1).assign(src_kind=source, dst_kind=target, how=name)
        for (source, name, target), frame in tables.items()
    ).reset_index(drop=True)


BY_COLUMNS = {"source_type": "src_kind", "target_type": "dst_kind", "relation_column": "how"}


def graph_file(folder, tables):
    lines = []
    for (source, name, target), frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        keys = {"name": name, "path": f"{name}.csv", "source_type": source, "target_type": target}
        lines += ["[[relation]]", *(f'{key} = "{value}"' for key, value in keys.items())]
    (folder / "graph.toml").write_text("\n".join(lines))
    return folder / "graph.toml"


def pairs_in(frame):
    return set(map(tuple, frame.iloc[:, :2].to_numpy().tolist()))


def ties_of(graph):
    """`{(relation, key, key): weight}`, both ways round."""
    keys, found = ids_of(graph), {}
    for ties in map(graph.ties, range(graph.shards)):
        for node, other, weight, relation in zip(ties.nodes[ties.rows], *ties[2:]):
            found[graph.relations[relation]["name"], keys[node], keys[other]] = weight
    return found


def read(folder, *order):
    table = pq.read_table(folder)
    return table.sort_by([(name, "ascending") for name in order]) if order else table
