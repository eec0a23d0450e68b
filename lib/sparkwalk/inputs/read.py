"""Copy the inputs into the run folder, so that what follows no longer depends on them."""

from dataclasses import replace
from functools import partial

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.edges import copy_edges, open_edges
from sparkwalk.inputs.entries import in_terms_of
from sparkwalk.inputs.feature_forms import choose_form
from sparkwalk.inputs.features import copy_features, open_features
from sparkwalk.inputs.further import open_further
from sparkwalk.inputs.ids import refuse_other_numbering
from sparkwalk.inputs.kinds import Source, is_path
from sparkwalk.inputs.labels import copy_labels, open_labels
from sparkwalk.inputs.networks import NetworkTable
from sparkwalk.inputs.pajek import PajekTable
from sparkwalk.inputs.parts import as_one, node_parts
from sparkwalk.inputs.relations import NOT_DIRECTED, copy_relations, is_typed, open_relations
from sparkwalk.inputs.split import open_split
from sparkwalk.settings import Settings
from sparkwalk.store.copies import EdgeCopy, FeatureCopy, InitialCopy, LabelCopy, SplitCopy
from sparkwalk.store.folder import MARK
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import Ids
from sparkwalk.store.location import Location
from sparkwalk.store.results import EMBEDDINGS


def read_edges(run: Run, source: Source) -> EdgeCopy:
    """Under `--directed` an undirected edge is two arcs. So both readings are kept, for later commands to choose."""
    if is_typed(source, run.settings.edges):
        return run.intake(EdgeCopy, partial(copy_relations, run, open_relations(run, source)))
    table, ends = open_edges(run, source, directed=False)

    def build(folder: Location) -> EdgeCopy:
        edges = copy_edges(run, table, ends, folder)
        if not (
            isinstance(table, PajekTable) or (isinstance(table, NetworkTable) and table.one_way is False)
        ):
            return edges
        arcs = copy_edges(run, *open_edges(run, source, directed=True), folder)
        return replace(edges, names=edges.names | {"arcs": arcs.names["rows"]}, arcs=arcs.facts)

    return run.intake(EdgeCopy, build)


def read_further(run: Run, source: Source, graph: Graph, any_pair: bool = False) -> EdgeCopy:
    """Edges of the relations of a typed graph; or with `any_pair`, pairs of its types."""
    opened = open_further(run, source, graph.relations, any_pair)
    return run.intake(EdgeCopy, partial(copy_relations, run, opened))


def as_directed(edges: EdgeCopy, directed: bool, was_directed: bool) -> EdgeCopy:
    """The reading that suits `--directed`."""
    if directed and edges.relations:
        raise InputError(NOT_DIRECTED)
    if edges.arcs is None and edges.declared and directed != was_directed:  # it may be a Pajek file's
        raise InputError("--directed changes how these edges are read, so it needs EDGES.")
    if directed and edges.arcs:
        return replace(edges, names={"rows": edges.names["arcs"]}, **edges.arcs)
    return edges


def survey_edges(run: Run, source: Source) -> EdgeCopy:
    """What `read_edges` would find, with nothing written."""
    if is_typed(source, run.settings.edges):
        survey = partial(copy_relations, run, open_relations(run, source))
    else:
        survey = partial(copy_edges, run, *open_edges(run, source, run.settings.graph.directed))
    run.resources()
    with run.step(EdgeCopy.NAME) as facts:
        edges = survey(None)
        facts.update(edges.facts)
    return edges


def read_labels(run: Run, source: Source, edges: EdgeCopy | None = None) -> LabelCopy:
    """Here and below, the rows of an array that has no ids must cover the nodes of any `edges`."""
    copiers, ids = [], edges.ids if edges else None
    for part in node_parts(source, "labels", run.settings, ids):
        own = run.with_settings(part.settings)
        with in_terms_of(part.entry):
            table, columns = open_labels(own, part.source, ids)
            refuse_other_numbering(run, table, edges)
        copy = partial(copy_labels, own, table, columns, settings=part.settings.labels)
        copiers.append(in_terms_of(part.entry)(copy))
    return run.intake(LabelCopy, lambda folder: as_one([copy(folder) for copy in copiers]))


def read_split(run: Run, source: Source, edges: EdgeCopy | None = None) -> SplitCopy:
    table, columns = open_split(run, source, edges.ids if edges else None)
    refuse_other_numbering(run, table, edges)

    def build(folder: Location) -> SplitCopy:
        copy = copy_labels(run, table, columns, folder, None)
        return SplitCopy.from_facts(copy.facts, names=copy.names)

    return run.intake(SplitCopy, build)


def read_features(
    run: Run, source: Source, edges: EdgeCopy | None = None, ids: Ids | None = None
) -> FeatureCopy:
    """`ids` stand in for those of the `edges`."""
    copiers, ids = [], edges.ids if edges else ids
    for part in node_parts(source, "features", run.settings, ids):
        own = run.with_settings(part.settings)
        with in_terms_of(part.entry):
            table = open_features(own, part.source, ids)
            refuse_other_numbering(run, table, edges)
            copy = partial(copy_features, own, table, choose_form(table, part.settings), FeatureCopy)
        copiers.append(in_terms_of(part.entry)(copy))
    return run.intake(FeatureCopy, lambda folder: as_one([copy(folder) for copy in copiers]))


def read_initial(run: Run, source: Source, edges: EdgeCopy | None = None) -> InitialCopy:
    """Vectors are read as features are: a run folder's, a `vector` column, or a column for each dimension."""
    if is_path(source) and (Location.of(str(source)) / MARK).exists():
        source = str(Location.of(str(source)) / EMBEDDINGS)
    plain = Settings(text=run.settings.text, edges=run.settings.edges)
    table = open_features(run.with_settings(plain), source, edges.ids if edges else None)
    columns = ("vector",) if "vector" in (table.header or []) else None
    form = choose_form(
        table, replace(plain, features=replace(plain.features, columns=columns, form="columns"))
    )
    return run.intake(InitialCopy, lambda folder: copy_features(run, table, form, InitialCopy, folder))
