"""Walk the graph, by either of two routes that give the same files."""

from dataclasses import asdict
from functools import partial

from sparkwalk.engine.costs import Size
from sparkwalk.engine.run import Run
from sparkwalk.kernels import walks as kernels
from sparkwalk.kernels.random import stream
from sparkwalk.store.folder import key_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.walks import Layout, Walks
from sparkwalk.walks.costs import walk_parts
from sparkwalk.walks.metapaths import MetapathMover, Metapaths
from sparkwalk.walks.partitioned import walk_partitioned
from sparkwalk.walks.steps import table_pieces
from sparkwalk.walks.table import WALKS

STEPS_PER_GROUP = 2**18
GROUPS_PER_FILE = 64


def walk(run: Run, graph: Graph, lone_nodes: bool = False) -> Walks:
    """With `lone_nodes`, a node with no edge has walks too, which stay where they start."""
    settings, starts = run.settings.walk, graph.nodes if lone_nodes else graph.linked
    walks_per_group = max(1, STEPS_PER_GROUP // settings.length)
    layout = Layout(starts * settings.per_node, settings.length, walks_per_group, GROUPS_PER_FILE)
    deciding = {name: value for name, value in asdict(settings).items() if name != "route"}
    inputs = [graph.key, deciding, run.settings.run.seed, starts]

    paths = Metapaths.of(graph, settings.metapaths) if settings.metapaths else None

    def build(folder: Location) -> Walks:
        if parts := walk_parts(Size.of(graph), settings, run.resources()):
            names = walk_partitioned(
                run, graph, starts, parts, layout, run.checkpoints(Walks, inputs), folder, paths
            )
        elif paths:
            names = _follow_replicated(run, paths, starts, layout, folder)
        else:
            names = _walk_replicated(run, graph, starts, layout, folder)
        return Walks(
            "metapath" if paths else str(settings.kind),
            "partitioned" if parts else "replicated",
            *layout,
            names={"walks": names},
        )

    return run.stage(Walks, inputs, build)


def _walk_replicated(run: Run, graph: Graph, starts: int, layout: Layout, folder: Location) -> list[str]:
    """Every machine holds the whole graph's step tables."""
    settings, key = run.settings.walk, stream(run.settings.run.seed, "walks")
    pieces = partial(table_pieces, graph, WALKS[str(settings.kind)], 0, 1)
    tables = run.engine.replicate("graph", key_of(graph.folder.name, settings.kind), pieces)

    def write(file: int) -> str:
        steps = kernels.Steps(**tables())
        groups = (
            kernels.walk(steps, starts, group.start, group.stop, settings.length, settings.p, settings.q, key)
            for group in layout.groups_of(file)
        )
        return layout.write(folder, file, groups)

    with run.watching("walk", folder, layout.files):
        return run.engine.map(write, range(layout.files))


def _follow_replicated(
    run: Run, paths: Metapaths, starts: int, layout: Layout, folder: Location
) -> list[str]:
    mover = MetapathMover([], starts, 1, 1, stream(run.settings.run.seed, "walks"), paths)
    key = key_of(paths.graph.folder.name, paths.types)
    tables = run.engine.replicate("graph", key, partial(paths.table_pieces, 0, 1))

    def write(file: int) -> str:
        steps = kernels.Steps(**tables())
        return layout.write(
            folder, file, (mover.walks(steps, own, layout.length) for own in layout.groups_of(file))
        )

    with run.watching("walk", folder, layout.files):
        return run.engine.map(write, range(layout.files))
