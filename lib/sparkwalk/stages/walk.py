"""Walk the graph, by either of two routes that give the same files."""

from dataclasses import asdict

from sparkwalk.cluster.tasks import run_tasks
from sparkwalk.kernels import walks as kernels
from sparkwalk.kernels.random import stream
from sparkwalk.stages.costs import Size, walk_parts
from sparkwalk.stages.run import Run
from sparkwalk.stages.tables import replicate
from sparkwalk.stages.travel import walk_partitioned
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.walks import Layout, Walks

STEPS_PER_GROUP = 2**18
GROUPS_PER_FILE = 64


def walk(run: Run, graph: Graph) -> Walks:
    settings, seed = run.settings.walk, run.settings.run.seed
    # With features, a node with no edge trains too: its walks stay where they start.
    starts = graph.nodes if run.settings.train.uses_features else graph.linked
    layout = Layout(
        starts * settings.per_node,
        settings.length,
        max(1, STEPS_PER_GROUP // settings.length),
        GROUPS_PER_FILE,
    )
    deciding = {name: value for name, value in asdict(settings).items() if name != "route"}
    inputs = [graph.manifest.key, deciding, seed] + ["lone nodes"] * (starts > graph.linked)

    def build(folder: Location) -> tuple[Files, Facts]:
        def task(file: int) -> str:
            steps, key = replicate(graph, str(settings.kind)), stream(seed, "walks")
            groups = (
                kernels.walk(
                    steps, starts, group.start, group.stop, settings.length, settings.p, settings.q, key
                )
                for group in layout.groups_of(file)
            )
            return layout.write(folder, file, groups)

        if parts := walk_parts(Size.of(graph), settings, run.offer()):
            names = walk_partitioned(
                run, graph, starts, parts, layout, run.checkpoints("walk", inputs), folder
            )
        else:
            with run.watching("walk", folder, layout.files):
                names = run_tasks(run.spark, task, range(layout.files))
        route = "partitioned" if parts else "replicated"
        return {"walks": names}, {"kind": settings.kind, "route": route, **layout._asdict()}

    return Walks(run.stage("walk", inputs, build))
