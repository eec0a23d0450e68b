from datetime import date, datetime, timezone

import numpy as np
import pyarrow as pa
import pytest

import sparkwalk
from graphs import QUICK, arcs_of, both_ways, frame_of, planted, prepared, write_edges
from sparkwalk import InputError
from sparkwalk.evaluate.later import split_at_moment
from sparkwalk.graph.edges import timed_rows
from sparkwalk.inputs.times import TimeReader, threshold

MARCH = datetime(2024, 3, 4, tzinfo=timezone.utc)
DAY = 86_400
SPELLINGS = {
    "date": lambda day: f"2024-03-{day:02}",
    "slashes": lambda day: f"2024/03/{day:02}",
    "timestamp": lambda day: f"2024-03-{day:02} 00:00:00.000",
    "zones": lambda day: (
        f"2024-03-{day:02}T" + ("02:00:00+02:00", "00:00:00", "00:00:00Z", "00:00:00 UTC")[day % 4]
    ),
    "seconds": lambda day: str(int(MARCH.timestamp()) + (day - 4) * DAY),
    "milliseconds": lambda day: 1000 * (int(MARCH.timestamp()) + (day - 4) * DAY),
    "nanoseconds": lambda day: 10**9 * (int(MARCH.timestamp()) + (day - 4) * DAY),
    "YYYYMMDD": lambda day: 20240300 + day,
    "date type": lambda day: date(2024, 3, day),
    "timestamp type": lambda day: MARCH.replace(day=day),
}


def before(values, when, form=None):
    reader = TimeReader(form)
    times = reader.read(pa.array(values))
    (kind,) = reader.kinds
    return int((times < threshold(when, {"kind": kind, "first": times.min(), "last": times.max()})).sum())


@pytest.mark.parametrize("column", SPELLINGS)
def test_any_spelling_of_the_times_meets_any_of_the_moment(column):
    values = [SPELLINGS[column](day) for day in range(1, 9)]
    assert {before(values, str(spell(4))) for spell in SPELLINGS.values()} == {3}
    assert before(values, "2024-03-04 00:00:01") == 4


def test_plain_numbers_and_a_given_format():
    assert before([2018, 2019, 2020], "2020") == 2
    assert before(["03/04/2024", "04/03/2024"], "2024-04-01", "%d/%m/%Y") == 1


@pytest.mark.parametrize(
    ("values", "when", "message"),
    [
        (["03/04/2024", "25/12/2024"], "2024-06-01", "--time-format"),
        (["2024-01-01", "2024-12-01"], "03.04.2024", "day or the month first"),
        (["2024-01-01", "2024-12-01"], "soon", "takes a number"),
        (["2024-01-01", "2024-12-01"], "2025-01-01", "no edge on one side"),
        ([1, 2, 3], "2024-01-01", "cannot be set against"),
    ],
)
def test_a_doubtful_time_is_an_error(values, when, message):
    with pytest.raises(InputError, match=message):
        before(values, when)


def test_the_past_trains_and_only_new_edges_between_seen_nodes_test(tmp_path, out):
    past = [(node, (node + 1) % 8, 1 + node, 10) for node in range(8)]
    later = [
        (0, 4, 1, 20),
        (4, 0, 1, 30),
        (2, 6, 1, 20),
        (1, 0, 50, 20),
        (3, 99, 1, 20),
        (99, 98, 1, 20),
        (5, 5, 1, 20),
    ]
    run, inputs = prepared(write_edges(tmp_path / "e.csv", past + later), out, time=4, split_at=20)
    holdout = split_at_moment(run, timed_rows(inputs.edges), 20.0, 0)
    assert arcs_of(holdout.partition_kept(run)) == both_ways({(a, b): weight for a, b, weight, _ in past})
    pairs = [
        (tuple(sorted(row[-2:])), row.edge, row.test)
        for row in frame_of(run, holdout.pairs(run)).itertuples()
    ]
    assert sorted(pair for pair, edge, test in pairs if edge and test) == [(0, 4), (2, 6)]
    assert len({pair for pair, _, _ in pairs}) == len(pairs) == 20
    assert [holdout.split.facts[name] for name in ("hidden", "known", "unseen")] == [2, 1, 2]

    assert (
        sparkwalk.evaluate_ranking(tmp_path / "e.csv", out, time=4, split_at=20, **QUICK).data["hidden"] == 2
    )
    assert "hidden" not in sparkwalk.evaluate_ranking(out, hide=0).data
    with pytest.raises(InputError, match='time="COLUMN"'):
        sparkwalk.evaluate_links(tmp_path / "e.csv", out, source=1, target=2, split_at=20)
    with pytest.raises(InputError, match="`split_at` does nothing"):
        sparkwalk.embed(tmp_path / "e.csv", out, time=4, split_at=20, **QUICK)


def test_a_share_splits_where_that_many_edges_are_there(tmp_path, out):
    pairs = planted(60, 1, seed=0, inside=0.3)
    rows = [
        (*pairs[index], time**2)
        for time, index in enumerate(np.random.default_rng(0).permutation(len(pairs)))
    ]
    edges = write_edges(tmp_path / "e.csv", rows + [(*rows[0][:2], 10**6)] * 200)
    result = sparkwalk.evaluate_ranking(edges, out, time=3, split_at="80%", score="cosine", **QUICK)
    assert result.data["hidden"] == pytest.approx(0.2 * len(pairs), abs=3)
    with pytest.raises(InputError, match="between 0% and 100%"):
        sparkwalk.evaluate_ranking(out, split_at="100%")
