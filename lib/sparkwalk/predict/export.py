"""Write walks, samples or vectors in the user's own ids."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import GROUP
from sparkwalk.engine.rows import Rows, Tables, by_group, generated
from sparkwalk.engine.run import Run
from sparkwalk.engine.team import Team
from sparkwalk.errors import InputError
from sparkwalk.graph.nodes import with_ids
from sparkwalk.kernels.runs import pieces
from sparkwalk.kernels.walks import END
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location, unique
from sparkwalk.store.parts import from_matrix, open_part, to_array, write_part
from sparkwalk.store.results import check_replaceable, draft_for, replace_folder
from sparkwalk.store.vectors import Vectors
from sparkwalk.store.walks import Walks
from sparkwalk.walks.samples import SampleSets

ROWS_PER_TASK = 2**22
_STEPS_PER_GROUP = 2**20


def walk_rows(run: Run, graph: Graph, walks: Walks) -> Rows:
    """`walk`, an array of ids; in a bipartite graph `first_side`; and in a typed one, an array of `types`."""

    def steps(wanted: range) -> Iterator[dict[str, np.ndarray]]:
        first = wanted.start
        for group in walks.groups(wanted):
            number, place = np.nonzero(group != END)
            yield {"number": number + first, "place": place, "node": group[number, place]}
            first += len(group)

    def assemble(tables: Tables) -> Iterator[dict[str, pa.Array]]:
        for _, own in by_group(tables, GROUP):
            table = (
                pa.concat_tables(own)
                .sort_by([("number", "ascending"), ("place", "ascending")])
                .combine_chunks()
            )
            starts = np.flatnonzero(to_array(table["place"]) == 0)
            offsets = pa.array(np.append(starts, len(table)), pa.int32())
            sides = {}
            if graph.ids.named:
                sides["types"] = pa.ListArray.from_arrays(offsets, table["id_type"].chunk(0))
            elif graph.ids.types:
                sides["first_side"] = table["id_side"].take(starts)
            yield {"walk": pa.ListArray.from_arrays(offsets, table["id"].chunk(0)), **sides}

    runs = pieces(walks.count, walks.count * walks.length, ROWS_PER_TASK)
    rows = generated(steps, runs, pa.schema({"number": pa.int64(), "place": pa.int32(), "node": pa.int32()}))
    per_group = max(1, _STEPS_PER_GROUP // walks.length)
    groups = run.engine.grouped(
        with_ids(run, graph, rows, id="node"), lambda table: to_array(table["number"]) // per_group, len(runs)
    )
    sides = {"first_side": pa.string()} if graph.ids.types else {}
    sides = {"types": pa.list_(pa.string())} if graph.ids.named else sides
    return groups.stream(assemble, pa.schema({"walk": pa.list_(graph.ids.id_type), **sides}))


def sample_rows(run: Run, sets: SampleSets) -> Rows:
    """`centre, context, sign, weight`."""
    shards, settings = sets.graph.shards, sets.settings.samples

    def pairs(item: tuple[range, range]) -> Iterator[dict[str, np.ndarray]]:
        samples, own = sets.open(), item[1]
        for number in item[0]:
            for turn, (positive, negative) in enumerate(samples.episode(number, Team())(own)):
                for side, sign, weight in ((positive, 1, 1.0), (negative.pairs(), -1, settings.noise_weight)):
                    shard = np.repeat(np.array(own, np.int32), np.diff(side.offsets))
                    within = slice(side.offsets[0], side.offsets[-1])
                    yield {
                        "node": side.centre[within] * shards + shard,
                        "other": side.context[within] * shards + (shard + turn) % shards,
                        "sign": np.full(len(shard), sign, np.int32),
                        "weight": np.full(len(shard), weight),
                    }

    schema = pa.schema({"node": pa.int32(), "other": pa.int32(), "sign": pa.int32(), "weight": pa.float64()})
    rows = with_ids(
        run, sets.graph, generated(pairs, sets.cut(ROWS_PER_TASK), schema), centre="node", context="other"
    )
    sides = [f"{end}_{sets.graph.ids.type_column}" for end in ("centre", "context") if sets.graph.ids.types]
    return rows.select("centre", "context", "sign", "weight", *sides)


def write_rows(run: Run, rows: Rows, destination: Location, kind: str, **about: object) -> list[Location]:
    """As a Parquet folder, which appears whole or not at all. Gives its files."""
    check_replaceable(destination, kind)
    with run.step("export") as facts, draft_for(destination) as draft:

        def write(tables: Tables) -> tuple[str, int]:
            if not (name := write_part(draft, "part", filter(len, tables))):
                return name, 0
            with open_part(draft / name) as part:
                return name, part.metadata.num_rows

        parts = run.engine.map_parts(rows, write)
        names = [name for name, _ in parts if name] or [
            write_part(draft, "part", [rows.schema.empty_table()])
        ]
        replace_folder(destination, draft, names, kind, **about)
        facts.update(about, kind=kind, path=str(destination), rows=sum(size for _, size in parts))
    return [destination / name for name in names]


def write_word2vec(run: Run, vectors: Vectors, destination: Location) -> None:
    """As one text file: a line of counts, then an id and its numbers on each line."""
    graph, heading = vectors.graph, f"{vectors.graph.nodes} {vectors.dimensions}\n"
    if destination.exists():
        raise InputError(f"{destination} exists already. Delete it, or choose another name.")
    check_replaceable(destination, "word2vec")
    with run.step("export") as facts, draft_for(destination) as draft:

        def write(own: range) -> Location:
            part = draft / unique()
            with part.create() as stream:
                for shard in own:
                    stream.write(_word2vec_lines(graph.keys_of(shard), vectors.read(shard)[0]))
            return part

        parts = run.engine.map(write, pieces(graph.shards, graph.nodes * vectors.dimensions, ROWS_PER_TASK))
        with (draft / "whole").create() as whole:
            whole.write(heading.encode())
            for part in parts:
                for block in part.blocks():
                    whole.write(block)
        (draft / "whole").sync()
        (draft / "whole").move(destination.resolved())
        draft.parent.sync()
        facts.update(path=str(destination), rows=graph.nodes)


def _word2vec_lines(ids: pa.Array, vectors: np.ndarray) -> bytes:
    words = ids.cast(pa.string())
    if len(spaced := words.filter(pc.match_substring_regex(words, r"\s"))):
        raise InputError(
            f"The word2vec format cannot hold an id with a space in it, such as {spaced[0].as_py()!r}. "
            "Read OUT/embeddings instead."
        )
    numbers = pc.binary_join(from_matrix(vectors).cast(pa.list_(pa.string())), " ")
    return "".join(f"{word} {row}\n" for word, row in zip(words.to_pylist(), numbers.to_pylist())).encode()
