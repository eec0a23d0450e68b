"""Copy a table that names some nodes, such as those to recommend for."""

from collections.abc import Iterator, Set

import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import digest, fingerprint
from sparkwalk.inputs.ids import ID_NAMES
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.sided import SidedTable, tells_types
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import BadRows, Chunk, describe, is_missing, word
from sparkwalk.store.copies import IdCopy
from sparkwalk.store.ids import Ids, as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part


def read_ids(run: Run, source: Source, flag: str, side: str | None, nodes: Ids) -> IdCopy:
    """From its column `id`. Where nodes have types they are of that `side`, unless a column tells their own."""
    source = [source] if isinstance(source, int) else source
    if isinstance(source, list | tuple | range | Set):
        if not source:
            raise InputError(f"{flag} has no ids.")
        source = pa.array([str(own) for own in source], pa.string())
    table = open_table(run, source, Hints(True, None, ID_NAMES, "", ID_NAMES, "ids"))
    names = [word(name) or "id" * (table.width == 1) for name in table.header or []]
    if names.count("id") != 1:
        raise InputError(f"{table.name} has {describe(table)}. {flag} needs a column named id.")
    if side:
        by_column = tells_types(table, nodes.types) if nodes.named else nodes.type_column in names
        table = SidedTable(table, None if by_column else side, flag, nodes.types)

    def build(folder: Location) -> IdCopy:
        def work(chunks: Iterator[Chunk]) -> tuple[str, BadRows, int, int]:
            bad, content, count = BadRows(), 0, 0

            def rows() -> Iterator[dict[str, pa.Array]]:
                nonlocal content, count
                for chunk in chunks:
                    bad.add_malformed(chunk)
                    bad.add(chunk, nameless := is_missing(chunk.columns[0]), "the id is missing")
                    ids = as_text(
                        pc.filter(chunk.columns[0], ~nameless & ~bad.add_broken(chunk, chunk.columns))
                    )
                    if pa.types.is_integer(nodes.id_type):  # as pandas writes a column that had gaps
                        ids = pc.replace_substring_regex(ids, r"\.0+$", "")
                    content, count = content + fingerprint([ids]), count + len(ids)
                    yield {"id": ids}

            return write_part(folder, "ids", rows()), bad, content, count

        files, bad, content, counts = zip(*table.scan(run.engine, [names.index("id")], 1, work))
        sum(bad, BadRows()).refuse(table.name, run.settings.edges.skip_bad_rows)
        if not sum(counts):
            raise InputError(f"{table.name} has no ids for {flag}.")
        return IdCopy(digest(sum(content)), sum(counts), names={"ids": list(filter(None, files))})

    return run.intake(IdCopy, build)
