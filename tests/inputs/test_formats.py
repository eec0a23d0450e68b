"""Whatever Python's own csv module or NetworkX writes is read back."""

import csv
import io

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from sparkwalk.errors import InputError
from sparkwalk.inputs import pajek
from sparkwalk.inputs.ends import known_names
from sparkwalk.inputs.layout import Hints, sniff
from sparkwalk.inputs.rows import parse_rows
from sparkwalk.settings import EdgeSettings

HINTS = Hints(None, None, known_names(EdgeSettings()))

numbers = st.integers(-(10**12), 10**12).map(str)
words = st.text("abXY北é019 _-.'/", min_size=1, max_size=8).map(str.strip).filter(bool)
preambles = st.sampled_from(["", "# one, two\n", "% a b c\n%\n\n", "\n"])


def written(rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def read_back(text):
    lines = io.StringIO(text).readlines()
    layout = sniff(lines, "file", HINTS)
    chunk = parse_rows("".join(lines[layout.start :]), layout, list(range(layout.width)), "file")
    assert not chunk.malformed
    return layout.header, sorted(zip(*(column.to_pylist() for column in chunk.columns)))


dialects = st.tuples(st.sampled_from(",;\t| "), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))


@given(
    st.lists(st.tuples(numbers, numbers), min_size=1),
    dialects,
    preambles,
    st.sampled_from([None, ["left", "right"]]),
)
def test_numeric_ids_are_read_back_in_any_dialect(rows, dialect, preamble, header):
    assert read_back(preamble + written([header] * bool(header) + rows, *dialect)) == (header, sorted(rows))


@given(st.lists(st.tuples(words, words, numbers), min_size=1), dialects, preambles)
def test_any_ids_are_read_back_below_a_known_header(rows, dialect, preamble):
    header = ["Source", "Target", "Weight"]
    assert read_back(preamble + written([header, *rows], *dialect)) == (header, sorted(rows))


@given(st.lists(st.text('ab1,;\t |"#%.', max_size=12), max_size=6))
def test_any_text_gives_a_layout_or_a_clear_error(lines):
    lines = [line + "\n" for line in lines]
    try:
        layout = sniff(lines, "file", HINTS)
    except InputError:
        return
    chunk = parse_rows("".join(lines[layout.start :]), layout, [0, 1], "file")
    assert len(chunk.columns[0]) + len(chunk.malformed) <= len(lines)


@given(
    st.dictionaries(st.tuples(st.integers(1, 9), st.integers(1, 9)), st.floats(1e-9, 1e9), min_size=1),
    st.booleans(),
)
def test_pajek_files_from_networkx_are_read_back(weights, directed):
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(range(1, 10))
    graph.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items())
    vertices, chunk = pajek.parse("\n".join(nx.generate_pajek(graph)), "file", directed=True)
    found = [(int(a), int(b), float(w)) for a, b, w in zip(*(column.to_pylist() for column in chunk.columns))]
    assert (len(vertices), sorted(found)) == (9, sorted(graph.to_directed().edges(data="weight")))


def test_pajek_lists_name_several_targets():
    _, chunk = pajek.parse("*network x\n*vertices 4\n*arcslist\n1 2 3\n2\n4 1\n", "file", directed=True)
    assert [column.to_pylist() for column in chunk.columns] == [["1", "1", "4"], ["2", "3", "1"]]
