"""Open the published model, for look-ups in this process."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

from sparkwalk.api.nodes import is_one_id, node_table, told_type
from sparkwalk.api.results import Place, checked_count, in_kind_of
from sparkwalk.api.wording import python_errors, warn
from sparkwalk.engine.blas import one_thread
from sparkwalk.engine.choice import EngineChoice
from sparkwalk.engine.progress import Listener
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError, MissingFileError
from sparkwalk.predict.lookup.held import UNKNOWN, hold
from sparkwalk.predict.lookup.run import LookupRun
from sparkwalk.predict.similar import keys_in
from sparkwalk.predict.untrained import require_trained
from sparkwalk.run.arguments import request
from sparkwalk.run.standing import Standing, standing
from sparkwalk.settings import SETTINGS, EdgeSettings, TextSettings
from sparkwalk.store.location import Location

if TYPE_CHECKING:
    from sparkwalk.predict.lookup.links import Recommender
    from sparkwalk.predict.lookup.nearest import HeldPool
    from sparkwalk.predict.searching import Search

T = TypeVar("T")


def open(out: Place, *, search: str | None = None, listener: Listener | None = None) -> "PublishedModel":
    """The published model, for vectors, similar nodes and recommendations in milliseconds, with no Spark.

    The first use of each builds what it needs, and keeps that in `out` for the next process. `search="exact"` does
    without an index, which a graph of more than 65,536 nodes otherwise gets. The `listener` hears of that building.

    Example:
        >>> model = sparkwalk.open("runs/demo")
        >>> model.vectors([7, 3]).shape
        (2, 128)
        >>> model.similar(7, k=3)["rank"].tolist()
        [1, 2, 3]
        >>> list(model.recommend([7, 3], k=5))
        ['source', 'target', 'score']
        >>> model.recommend(edges=[(300, 3), (300, 6)], k=2)["source"].tolist()
        [300, 300]
    """
    asked = request(None, out, trains=False, search=search, listener=listener).run
    return PublishedModel(
        Run(asked.folder, asked.settings, asked.listener, EngineChoice(asked.settings.cluster, None, False))
    )


class PublishedModel:
    """What `sparkwalk.open` gives: the model that was published then, whatever is published later.

    `ids` are one id, a list or an array of them, or a table with a column `id`. In a bipartite graph they need a
    `side`, and in a typed one a `type`, as an argument or a column. An unknown id is an error, unless it is in a
    list. Results are pandas tables; or Polars or Arrow, if that was given. Several threads may share a model.
    """

    def __init__(self, run: Run) -> None:
        with ExitStack() as stack:
            stack.callback(run.claims.release)
            self._standing: Standing = standing(run)
            if not run.folder.is_writable():
                scratch = stack.enter_context(TemporaryDirectory(prefix="sparkwalk-"))
                stack.enter_context(run.writing_to(Location.of(scratch) / "stages"))
            self._run, self._lookups = run, LookupRun(run)
            self._held = hold(run, self._standing.vectors)
            self._built: dict[Hashable, Any] = {}
            self._lock = threading.RLock()
            self._release = weakref.finalize(self, stack.pop_all().close)

    @property
    def dimensions(self) -> int:
        return self._held.dimensions

    @property
    def space(self) -> str:
        """Vectors can be compared only with those of the same space."""
        return self._held.model.space

    @cached_property
    def ids(self) -> np.ndarray:
        """Those of all nodes, from the best-linked on."""
        ids = self._held.graph.ids.columns(self._held.keys_at(np.arange(len(self))))["id"]
        return _read_only(ids.to_numpy(zero_copy_only=False))

    @cached_property
    def types(self) -> np.ndarray | None:
        """The type or the side of each of the `ids`, if the graph has any."""
        names = self._held.graph.ids.types
        return _read_only(np.array(names, object)[self._held.types]) if names else None

    @property
    def trained(self) -> np.ndarray:
        """For each of the `ids`. The others have a vector of zeros, and get no neighbours or links."""
        return _read_only(self._held.is_trained)

    def knows(self, ids: Any, *, side: str | None = None, type: str | None = None) -> Any:
        """Whether each is a node, as an array; for a single id, a bool."""
        with self._answering():
            known = self._held.numbers_of(self._keys(ids, side, type)) != UNKNOWN
            return bool(known[0]) if is_one_id(ids) else known

    def vectors(
        self, ids: Any = None, *, side: str | None = None, type: str | None = None, fill: float | None = None
    ) -> np.ndarray:
        """A float32 row for each id, in that order; for a single id, its vector.

        An unknown id's row is `fill`; or by default NaN, with a warning. With no `ids`, the rows are those of
        `self.ids`, memory-mapped and read-only; or with a `side` or a `type`, those of them that have it.
        """
        held = self._held
        with self._answering():
            if ids is None:
                name = told_type(held.graph.ids, side, type) if side or type else None
                return (
                    held.matrix[held.types == held.graph.ids.types.index(name)]
                    if name
                    else _read_only(held.matrix)
                )
            keys = self._keys(ids, side, type)
            nodes = held.numbers_of(keys)
            if fill is None:
                _mind_unknown(ids, keys, nodes, "have rows of NaN")
            rows = held.matrix[nodes]
            rows[nodes == UNKNOWN] = np.nan if fill is None else fill
            return rows[0] if is_one_id(ids) else rows

    def similar(self, ids: Any, k: int = 10, *, side: str | None = None, type: str | None = None) -> Any:
        """Each one's `k` nearest nodes of its own type, by cosine: `id, rank, neighbour, similarity`.

        They come in the given order. Unknown ids are left out, with a warning.
        """
        from sparkwalk.predict.lookup.nearest import similar_rows  # Numba is slow to import

        with self._answering():
            k, nodes = checked_count(k), self._trained(ids, self._keys(ids, side, type))
            return in_kind_of(ids, similar_rows(self._held, nodes, k, self._similar_search))

    def recommend(
        self,
        ids: Any = None,
        k: int = 10,
        *,
        edges: Any = None,
        targets: Any = None,
        relation: str | None = None,
        score: str | None = None,
        explain: bool = False,
    ) -> Any:
        """The `k` best new links of each, as `predict_links` gives them: `source, target, score`, in the given order.

        `ids` are sources: in a bipartite graph those of that side, and in a typed one those of the `relation`. Unknown
        ones are left out, with a warning. Or else `edges`, a table or a list of pairs, has the edges of nodes that the
        model has not seen, which are then served. `targets` are the ids that may be suggested. `explain` adds
        `because`. `score` is "ranker", "cosine", "dot" or "decoder".
        """
        with self._answering():
            if (ids is None) == (edges is None):
                raise InputError(
                    "Give `ids` or `edges`." if ids is None else "Give `ids` or `edges`, not both."
                )
            score = SETTINGS["evaluate.score"].parse(score or "ranker")
            if edges is not None and score == "decoder":
                raise InputError("--score decoder cannot score new nodes. Leave it out.")
            k, graph = checked_count(k), self._held.graph.focused(relation)
            sources, offered = (
                self._of_end(own, graph.end_types[end]) for end, own in enumerate((ids, targets))
            )
            if offered is not None and not len(offered := np.sort(offered)):
                raise InputError("The model knows none of the `targets`.")
            recommender = self._once(
                ("links", graph.focus, score), lambda: self._recommender(relation, score)
            )
            with self._lock:
                find = recommender.finder(k, offered)
            kinds, asked = (
                recommender.known(sources) if sources is not None else self._new(recommender, edges, relation)
            )
            if edges is not None and not asked:
                warn("No new node among the `edges` is the source of one that leads to a known node.")
            return in_kind_of(edges if ids is None else ids, recommender.links(kinds, asked, find, explain))

    def close(self) -> None:
        """Let later runs delete this model's files. That also happens when the object is no longer referred to."""
        self._release()

    def __enter__(self) -> "PublishedModel":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._held.graph.nodes

    def __contains__(self, id: Any) -> bool:
        """Whether a node of any type has that id."""
        return any(self.knows([id], type=name)[0] for name in self._held.graph.ids.types or [None])

    def __repr__(self) -> str:
        graph = self._held.graph
        types = ", ".join(f"{graph.count_of(number):,} {name}" for number, name in enumerate(graph.ids.types))
        nodes = f"{len(self):,} nodes" + f" ({types})" * bool(types)
        name, place = self._held.model.model, self._run.folder.location
        return f"<{name} model of {nodes} in {self.dimensions} dimensions, from {place}>"

    @contextmanager
    def _answering(self) -> Iterator[None]:
        if not self._release.alive:
            raise InputError("This model is closed. Open it again.")
        with python_errors(), one_thread():
            try:
                yield
            except MissingFileError as error:
                raise MissingFileError(f"{error} If a newer model is published, open that.") from None

    def _once(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._built:
            with self._lock:
                if key not in self._built:
                    self._built[key] = build()
        found: T = self._built[key]
        return found

    def _keys(self, ids: Any, side: str | None, type: str | None) -> pa.Array:
        kinds = self._held.graph.ids
        return keys_in(node_table(ids), kinds, told_type(kinds, side, type)).combine_chunks()

    def _trained(self, ids: Any, keys: pa.Array) -> np.ndarray:
        """In the given order, and each once."""
        nodes = self._held.numbers_of(keys)
        _mind_unknown(ids, keys, nodes, "are left out")
        nodes = nodes[np.sort(np.unique(nodes, return_index=True)[1])]
        held, nodes = self._held, nodes[nodes != UNKNOWN]
        if len(nodes) and not held.is_trained[nodes].any() and held.graph.ids.named:
            require_trained(held, [held.graph.ids.types[own] for own in np.unique(held.types[nodes])])
        return _only(nodes, held.is_trained[nodes], "Nodes with no trained vector")

    def _of_end(self, ids: Any, node_type: int) -> np.ndarray | None:
        if ids is None:
            return None
        kinds, table = self._held.graph.ids, node_table(ids)
        name = kinds.types[node_type] if kinds.types and kinds.type_column not in table.column_names else None
        nodes = self._trained(ids, keys_in(table, kinds, name).combine_chunks())
        return _only(nodes, self._held.types[nodes] == node_type, "Nodes of another type than that end's")

    def _similar_search(self, node_type: int, k: int) -> "Search":
        from sparkwalk.predict.lookup.nearest import similar_search, tuned_for

        pool = self._pool(node_type)
        return self._once(
            ("similar", node_type, tuned_for(k)), lambda: similar_search(self._lookups, pool, k)
        )

    def _pool(self, node_type: int) -> "HeldPool":
        from sparkwalk.predict.lookup.nearest import cosine_pool

        return self._once(("pool", node_type), lambda: cosine_pool(self._held, node_type))

    def _recommender(self, relation: str | None, score: str) -> "Recommender":
        from sparkwalk.predict.lookup.links import Recommender  # these are slow to import
        from sparkwalk.predict.ranker.scoring import ranking_scorer
        from sparkwalk.predict.scorers import model_scorer
        from sparkwalk.run.recommending import published_ranker

        held = replace(self._held, graph=self._held.graph.focused(relation))
        ids, target_type = held.graph.ids, held.graph.end_types[1]
        if ids.named:
            require_trained(held, [ids.types[target_type]])
        pool = replace(self._pool(target_type), vectors=held)
        if score != "ranker":
            return Recommender.of(self._lookups, replace(pool, scorer=model_scorer(held, score)))
        ranker, around = published_ranker(self._run, self._standing.focused(relation))
        return Recommender.of(
            self._lookups, replace(pool, scorer=ranking_scorer(self._lookups, ranker, around, pool))
        )

    def _new(self, recommender: "Recommender", edges: Any, relation: str | None) -> Any:
        from sparkwalk.run.further import as_published, read_like_published

        if isinstance(edges, list | tuple):
            edges = _edge_table(edges)
        with self._lookups.for_one_call() as run:
            # As for any command with new edges, the recorded flags for reading lapse.
            settings = replace(run.settings, edges=EdgeSettings(), text=TextSettings())
            settings = as_published(settings, self._standing.vectors)
            run.settings = replace(settings, evaluate=replace(settings.evaluate, relation=relation))
            return recommender.new(read_like_published(run, edges, self._standing.focused(relation)))


def _edge_table(rows: Any) -> pa.Table:
    if {len(row) if isinstance(row, list | tuple) else 0 for row in rows} not in ({2}, {3}):
        raise InputError("A list of `edges` must hold pairs of ids, or pairs that each have a weight.")
    columns = [node_table(list(column))["id"] for column in zip(*rows)]
    return pa.table(columns, ["source", "target", "weight"][: len(columns)])


def _mind_unknown(ids: Any, keys: pa.Array, nodes: np.ndarray, outcome: str) -> None:
    """Python remembers the text of each warning, so that names no id."""
    if count := np.count_nonzero(nodes == UNKNOWN):
        if is_one_id(ids):
            raise InputError(f"The published vectors have no node {keys[0].as_py()!r}.")
        message = f"Unknown ids {outcome}: {count:,} of {len(nodes):,}. `knows` tells which."
        warn(message)


def _only(nodes: np.ndarray, kept: np.ndarray, others: str) -> np.ndarray:
    if not kept.all():
        warn(f"{others} are left out: {np.count_nonzero(~kept):,} of {len(nodes):,}.")
    return nodes[kept]


def _read_only(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view
