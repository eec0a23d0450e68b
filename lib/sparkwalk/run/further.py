"""Read further edges as those of the published graph were read."""

from dataclasses import replace

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.alike import with_same_columns, with_same_kinds
from sparkwalk.inputs.edges import edge_table
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.read import as_directed, read_edges, read_further
from sparkwalk.inputs.relations import is_typed
from sparkwalk.run.standing import Standing
from sparkwalk.settings import Settings
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.ids import SIDES
from sparkwalk.store.vectors import Vectors


def as_published(settings: Settings, vectors: Vectors) -> Settings:
    """Whatever is read under these has the sides and the direction of the published graph."""
    return replace(
        settings,
        edges=replace(settings.edges, bipartite=vectors.graph.ids.types == SIDES),
        graph=replace(settings.graph, directed=vectors.graph.directed),
        train=replace(settings.train, model=vectors.model.model),
    )


def read_like_published(run: Run, source: Source, published: Standing, any_pair: bool = False) -> EdgeCopy:
    graph, settings, account = published.vectors.graph, run.settings, published.account
    if graph.relations:
        columns = with_same_kinds(settings.edges, account["settings"]["edges"])
        return read_further(run.with_settings(replace(settings, edges=columns)), source, graph, any_pair)
    graph.focused(settings.evaluate.relation)
    if is_typed(source, settings.edges):
        raise InputError(
            "These edges have types or relations, and the published graph has none. Give a plain table."
        )
    facts = next(own["facts"] for own in account["reports"] if own["stage"] == EdgeCopy.NAME)
    own = EdgeCopy.from_facts(facts)
    columns = with_same_columns(settings.edges, edge_table(run, source, usual=own.ends), own)
    edges = read_edges(run.with_settings(replace(settings, edges=columns)), source)
    return as_directed(edges, graph.directed, graph.directed)
