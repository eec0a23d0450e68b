"""Walk the graph. Every task has the whole graph at hand, so there is no shuffle."""

from dataclasses import asdict

from sparkwalk.cluster.tasks import run_tasks
from sparkwalk.kernels import walks as kernels
from sparkwalk.kernels.random import stream
from sparkwalk.stages.replica import replicate
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part
from sparkwalk.store.walks import Walks

STEPS_PER_GROUP = 2**18
GROUPS_PER_FILE = 64


def walk(run: Run, graph: Graph) -> Walks:
    settings, seed = run.settings.walk, run.settings.run.seed
    # With features, a node with no edge trains too: its walks stay where they start.
    starts = graph.nodes if run.settings.train.uses_features else graph.linked
    count = starts * settings.per_node
    per_group, groups_per_file = max(1, STEPS_PER_GROUP // settings.length), GROUPS_PER_FILE
    per_file = per_group * groups_per_file

    def build(folder: Location) -> tuple[Files, Facts]:
        def task(file: int) -> str:
            steps, key = replicate(graph, str(settings.kind)), stream(seed, "walks")
            groups = (
                kernels.walk(
                    steps,
                    starts,
                    first,
                    min(first + per_group, count),
                    settings.length,
                    settings.p,
                    settings.q,
                    key,
                )
                for first in range(file * per_file, min((file + 1) * per_file, count), per_group)
            )
            return write_part(
                folder, f"walks-{file:05}", ({"node": walks.ravel()} for walks in groups), False
            )

        files = range(-(-count // per_file))
        with run.watching("walk", folder, len(files)):
            names = run_tasks(run.spark, task, files)
        return {"walks": names}, {
            "kind": settings.kind,
            "walks": count,
            "length": settings.length,
            "walks_per_group": per_group,
            "groups_per_file": groups_per_file,
        }

    inputs = [graph.manifest.key, asdict(settings), seed] + ["lone nodes"] * (starts > graph.linked)
    return Walks(run.stage("walk", inputs, build))
