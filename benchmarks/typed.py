"""Typed graphs: the default walk, beside a plain join of the tables and metapath2vec's walks."""

import argparse
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import sparkwalk
from benchmarks.datasets import DATA, WORK
from benchmarks.harness import markdown, with_spread

PAPERS = {"acm": ("author", "subject"), "aminer": ("author", "reference")}
MODELS = [("acm", "skipgram"), ("acm", "gevi-v2"), ("aminer", "skipgram")]
FEW_RATINGS = 20
HELD_OUT = 0.15
LIST_LENGTH = 20

Table = Iterator[list[str]]
"""The header, and then the rows."""


def fresh(name: str = "out") -> Path:
    shutil.rmtree(folder := WORK / "typed" / name, ignore_errors=True)
    return folder


def read(graph: str, name: str) -> pd.DataFrame:
    return pd.read_csv(next((DATA / graph).glob(f"{name}.tsv*")), sep="\t")


def joined(tables: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """As a user would do by hand: each id gets its type as a prefix."""
    ends = (
        {end: name + table[name].astype(str) for end, name in zip(("source", "target"), types)}
        for types, table in tables.items()
    )
    return pd.concat(map(pd.DataFrame, ends), ignore_index=True)


def classes(seeds: range, part: str) -> Table:
    """Macro-F1 with 20 labels for each class."""
    yield ["graph", "model", "plain join", "metapath2vec", "default"]
    for graph, model in MODELS:
        tables = {("paper", other): read(graph, f"paper_{other}") for other in PAPERS[graph]}
        names = ["labels", "split", *["features"] * (model != "skipgram")]
        about = {name: read(graph, name) for name in names}
        prefixed = {name: own.assign(id="paper" + own["id"].astype(str)) for name, own in about.items()}
        typed: dict[str, Any] = about | {f"{name[:-1]}_type": "paper" for name in names if name != "split"}
        paths = [f"paper,{other},paper" for other in PAPERS[graph]]
        cells = []
        for edges, options in [
            (joined(tables), prefixed),
            (tables, typed | {"metapath": paths}),
            (tables, typed),
        ]:
            result = sparkwalk.evaluate_classes(
                edges, fresh(), model=model, seed=seeds.start, repeats=len(seeds), **options
            )
            cells.append(with_spread([own["macro_f1"][part] for own in result.repeats]))
        yield [graph, model, *cells]


def multiplex(seeds: range, part: str) -> Table:
    """The mean AUC of the two relations."""
    yield ["graph", "new pairs, by Hadamard", "all pairs, by cosine"]
    train, test = (read("amazon_multiplex", name) for name in ("train", "valid" if part == "val" else part))
    ends = ["source", "target"]
    for name, edges in {"plain join": train[ends], "default": train}.items():
        by_relation: dict[str, Any] = {"relation_column": "relation"} if "relation" in edges else {}
        learned, cosines, out = [], [], fresh()
        for seed in seeds:
            sparkwalk.embed(edges, out, seed=seed, **by_relation)
            areas = []
            for _, own in test.groupby("relation"):
                result = sparkwalk.evaluate_links(out, test=own[[*edges.columns, "label"]])
                scores = sparkwalk.predict_links(out, fresh("scores"), pairs=own[ends].drop_duplicates())
                scored = own.merge(scores, on=ends).dropna()
                areas.append([result["auc"]["hadamard"], roc_auc_score(scored["label"], scored["score"])])
            learned.append(float(np.mean(areas, axis=0)[0]))
            cosines.append(float(np.mean(areas, axis=0)[1]))
        yield [name, with_spread(learned, 4), with_spread(cosines, 4)]


def shop(seeds: range, part: str) -> Table:
    """Recall of held-out ratings. For `val`, the test's are dropped, and as many more are held out."""
    yield ["held out", "graph", "all items", f"items with under {FEW_RATINGS} ratings"]
    ratings = read("amazon_shop", "ratings")
    others = {("item", name): read("amazon_shop", f"item_{name}") for name in ("brand", "category")}
    for way in ("at random, with no times", "at random", "the latest"):
        for name, tables in {"ratings": {}, "with brands and categories": others}.items():
            recalls = [_recalls(ratings, tables, way, seed, part) for seed in seeds]
            yield [way, name, *(with_spread(own, 4) for own in zip(*recalls))]


def _recalls(
    ratings: pd.DataFrame, others: dict[Any, Any], way: str, seed: int, part: str
) -> tuple[float, float]:
    """Means over the users who have a rating on both sides of the split."""
    order = (
        ratings["time"]
        if way == "the latest"
        else pd.Series(np.random.default_rng(seed).random(len(ratings)))
    )
    end = 1 - HELD_OUT * (part == "val")
    before, held = order < order.quantile(end - HELD_OUT), order <= order.quantile(end)
    train, test, out = ratings[before], ratings[held & ~before], fresh()
    columns = {"source": "user", "target": "item"} | ({} if "no times" in way else {"time": "time"})
    rated = {("user", "rated", "item"): {"path": train, **columns}}
    sparkwalk.embed(rated | others, out, seed=seed)
    test = test[test["user"].isin(train["user"])]
    links = sparkwalk.predict_links(
        out, fresh("links"), LIST_LENGTH, relation="rated", sources=test["user"].drop_duplicates()
    )
    found = test.merge(links, "left", left_on=["user", "item"], right_on=["source", "target"])
    found["hit"] = found["score"].notna()
    few = found["item"].map(train["item"].value_counts()).fillna(0) < FEW_RATINGS
    return found.groupby("user")["hit"].mean().mean(), found[few].groupby("user")["hit"].mean().mean()


def timing(seeds: range, _: str) -> Table:
    """`embed` on the same edges in text files: as three relations, and as one table of whole numbers."""
    yield ["graph", "seconds"]
    random, folder = np.random.default_rng(0), fresh("tables")
    folder.mkdir(parents=True)
    sizes, firsts = (
        {"user": 60_000, "item": 30_000, "tag": 10_000},
        {"user": 0, "item": 60_000, "tag": 90_000},
    )
    counts, typed, plain = (
        {("user", "item"): 700_000, ("item", "tag"): 100_000, ("user", "user"): 200_000},
        {},
        [],
    )
    for types, count in counts.items():
        ends = np.column_stack([(sizes[name] * random.random(count) ** 2).astype(int) for name in types])
        typed[types] = folder / f"{'-'.join(types)}.csv"
        pd.DataFrame(ends, columns=["source", "target"]).to_csv(typed[types], index=False)
        plain.append(ends + [firsts[name] for name in types])
    pd.DataFrame(np.vstack(plain), columns=["source", "target"]).to_csv(folder / "plain.csv", index=False)
    graphs: dict[str, Any] = {"untyped": folder / "plain.csv", "typed": typed}
    seconds: dict[str, list[float]] = {name: [] for name in graphs}
    for seed in [0, *seeds]:  # the first turn loads the kernels
        for name, edges in graphs.items():
            out, start = fresh(), time.perf_counter()
            sparkwalk.publish(edges, out, seed=seed)
            seconds[name].append(time.perf_counter() - start)
    yield from ([name, with_spread(own[1:], 2)] for name, own in seconds.items())


EXPERIMENTS = {own.__name__: own for own in (classes, multiplex, shop, timing)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS), help=" | ".join(EXPERIMENTS))
    parser.add_argument("--part", choices=["val", "test"], default="test")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for name in arguments.experiments:
        header, *rows = EXPERIMENTS[name](seeds, arguments.part)
        print(markdown(header, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
