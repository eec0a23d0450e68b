"""Put node numbers back into the user's ids."""

from pyspark.sql import DataFrame

from sparkwalk.stages.partition import node_numbers
from sparkwalk.stages.run import Run
from sparkwalk.store.graph import Graph
from sparkwalk.store.sides import own_id_sql, side_sql

_BROADCAST_NODES = 500_000


def in_ids(run: Run, graph: Graph, rows: DataFrame, *columns: str) -> DataFrame:
    """Each of the columns, with the id in place of the number. A bipartite graph adds `COLUMN_side`."""
    for column in columns:
        names = ["id AS _id"]
        if graph.own_type:
            names = [f"{own_id_sql('id', graph.own_type)} AS _id", f"{side_sql('id')} AS {column}_side"]
        ids = node_numbers(run, graph).selectExpr(f"node AS {column}", *names)
        hinted = ids.hint("broadcast" if graph.nodes < _BROADCAST_NODES else "merge")
        rows = rows.join(hinted, column).drop(column).withColumnRenamed("_id", column)
    return rows
