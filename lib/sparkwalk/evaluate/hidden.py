"""The hidden arcs of a split, by the shards of the kept graph."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkwalk.engine.run import Run
from sparkwalk.evaluate.holdout import PAIRS_PER_TASK, Holdout
from sparkwalk.predict.search import Arcs
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.stage import Stage


@dataclass(frozen=True)
class HiddenArcs(Stage):
    """A file for each shard that has any."""

    NAME = "hidden"

    def read(self, shard: int) -> Arcs:
        if not self.names["hidden"][shard]:
            return np.empty(0, np.int32), np.empty(0, np.int32)
        table = read_part(self.file("hidden", shard))
        return to_array(table["row"]), to_array(table["target"])


def hidden_arcs(run: Run, holdout: Holdout, kept: Graph) -> HiddenArcs:
    def both_ways(table: pa.Table) -> pa.Table:
        ways = (("low", "high", "weight"), ("high", "low", "weight_in"))
        arcs = pa.concat_tables(
            table.select(way).rename_columns(["node", "target", "weight"]) for way in ways
        )
        return arcs.filter(to_array(arcs["weight"]) > 0)

    def build(folder: Location) -> HiddenArcs:
        pairs = holdout.hidden_edges(run, kept)
        arcs = pairs.map(both_ways, pa.schema({"node": pa.int32(), "target": pa.int32()}))

        def write(shard: int, table: pa.Table) -> tuple[int, str]:
            table = table.sort_by([("node", "ascending"), ("target", "ascending")])
            return shard, write_part(
                folder, "hidden", [{"row": to_array(table["node"]) // kept.shards, "target": table["target"]}]
            )

        names = dict(
            run.engine.map_groups(
                arcs, lambda table: to_array(table["node"]) % kept.shards, kept.pairs / PAIRS_PER_TASK, write
            )
        )
        return HiddenArcs(names={"hidden": [names.get(shard, "") for shard in range(kept.shards)]})

    return run.stage(HiddenArcs, [holdout.split.key, kept.key], build, long=False)
