"""Pajek `.net` files, as a table of source, target and weight. A node's id is its vertex number."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine
from sparkwalk.errors import InputError
from sparkwalk.inputs.files import open_text
from sparkwalk.inputs.table import Chunk
from sparkwalk.store.location import Location

R = TypeVar("R")


class PajekTable:
    """Its chunks have one column for the declared vertices, two for edges, or three with weights."""

    width = 3
    skipped = 0
    from_text = decimal_comma = False

    def __init__(self, file: Location, encoding: str, directed: bool) -> None:
        self.name, self._file, self._encoding, self._directed = str(file), file, encoding, directed
        self.header: list[str] | None = ["source", "target", "weight"]
        self.sample: list[list[str]] = []
        self.left_out: list[str] = []

    @property
    def one_way(self) -> bool:
        with open_text(self._file, self._encoding) as stream:
            lines = filter(None, map(str.strip, stream))
            return any(
                line.lower().startswith("*arcs") and below[0] != "*" for line, below in pairwise(lines)
            )

    def kind(self, column: int) -> str:
        return "text"

    def id_type(self, columns: list[int]) -> None:
        return None

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        def chunks() -> Iterator[Chunk]:
            with open_text(self._file, self._encoding) as stream:
                vertices, edges = parse(stream.read(), self.name, self._directed)
            yield Chunk(self.name, [vertices], [])
            yield edges._replace(
                columns=[edges.columns[index] for index in columns if index < len(edges.columns)]
            )

        return engine.map(lambda _: work(chunks()), [0])


def parse(text: str, name: str, directed: bool) -> tuple[pa.Array, Chunk]:
    """The vertex numbers, and the edges."""
    _, *sections = re.split(r"^[ \t]*\*(\w+)(.*)$", text, flags=re.M)
    count = None
    parts: list[list[pa.Array]] = [[pa.array([], pa.string())] * 3]
    for title, argument, body in zip(sections[::3], sections[1::3], sections[2::3]):
        kind = title.lower()
        if kind == "vertices" and count is None and (match := re.match(r"\s*(\d{1,9})\b", argument)):
            count = int(match[1])
        elif kind in ("edges", "arcs", "edgeslist", "arcslist"):
            source, target, weight = _rows(body, listed=kind.endswith("list"))
            parts.append([source, target, weight])
            if directed and kind.startswith("edges"):
                parts.append(
                    [column.filter(pc.not_equal(source, target)) for column in (target, source, weight)]
                )
        elif kind != "network":
            raise InputError(
                f"{name} has a section *{title}{argument}. sparkwalk reads one `*Vertices N`, then *Edges, *Arcs, "
                "*Edgeslist and *Arcslist."
            )
    if count is None:
        raise InputError(f"{name} is not a Pajek file: it has no `*Vertices N` line.")

    source, target, weight = (pa.concat_arrays(list(column)) for column in zip(*parts))
    vertices = pa.array(np.arange(1, count + 1)).cast(pa.string())
    source, target = (pc.replace_substring_regex(end, r"^0+(\d)", r"\1") for end in (source, target))
    known = pc.and_(pc.is_in(source, vertices), pc.is_in(target, vertices))
    unknown = pc.binary_join_element_wise(source, target, f"(of {count} vertices)", " ").filter(
        pc.invert(known)
    )
    weights = [weight.fill_null("1")] if weight.null_count < len(weight) else []
    return vertices, Chunk(
        name, [pc.filter(column, known) for column in (source, target, *weights)], unknown.to_pylist()
    )


def _rows(body: str, listed: bool) -> list[pa.Array]:
    lines = pc.utf8_trim_whitespace(pa.array(body.split("\n"), pa.string()))
    lines = lines.filter(pc.match_substring_regex(lines, "^[^%]"))
    if listed:
        fields = pc.utf8_split_whitespace(lines)
        targets = pc.list_slice(fields, 1)
        target = pc.list_flatten(targets)
        source = pc.list_element(fields, 0).take(pc.list_parent_indices(targets))
        return [source, target, pa.nulls(len(target), pa.string())]
    source, target, weight = pc.extract_regex(lines, r"(?P<s>\S+)\s*(?P<t>\S*)\s*(?P<w>\S*)").flatten()
    # Drawing options, such as `c Blue`, may follow the ends directly.
    absent = pc.match_substring_regex(weight, r"^(|[a-z]|a[12p]|k[12]|h[12]|l[prc]|la|lphi|fos|font)$")
    return [source, target, pc.if_else(absent, None, weight)]
