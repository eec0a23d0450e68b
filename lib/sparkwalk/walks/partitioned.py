"""The partitioned route: walkers move to the part of the graph that holds their node, through files.

In each exchange, a task loads one part's tables and moves some of the walkers that wait there. It writes them with a
row group for each part that they go to, and writes the steps that they took. One shuffle then assembles the walks.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from sparkwalk.engine.local import concatenated
from sparkwalk.engine.rows import Tables, from_files
from sparkwalk.engine.run import Run
from sparkwalk.kernels.random import stream
from sparkwalk.kernels.runs import filled_runs, pieces
from sparkwalk.kernels.walks import END, TRIES
from sparkwalk.store.checkpoints import Checkpoints, Mark
from sparkwalk.store.exchange import gather, scatter
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array, write_arrays, write_part
from sparkwalk.store.walks import Layout
from sparkwalk.walks.metapaths import MetapathMover, Metapaths
from sparkwalk.walks.steps import table_pieces
from sparkwalk.walks.table import WALKS
from sparkwalk.walks.walkers import STEPS, Moved, Mover, put_steps, step_rows

WALKERS_AT_ONCE = 2**20
BATCHES_PER_TASK = 8


class _Sent(NamedTuple):
    name: str
    counts: list[int]
    """The walkers in it for each part."""


@dataclass(frozen=True)
class _Exchange:
    mover: Mover
    layout: Layout
    inbox: Location
    outbox: Location
    log: Location
    position: int

    def send(self, moved: Moved) -> tuple[list[_Sent], str]:
        """The walkers' file, unless their walks are over; and the steps' file, if they took any."""
        steps = write_part(self.log, "steps", step_rows(moved, self.layout), compress=False)
        if moved.steps and self.position == self.layout.length - 1:
            return [], steps
        parts = len(self.mover.tables)
        home = moved.bound_for % parts
        file = scatter(self.outbox, moved.walkers, home, parts)
        return [_Sent(file.name, np.bincount(home, minlength=parts).tolist())], steps

    def __call__(self, task: tuple[int, list[list[str]]]) -> list[tuple[list[_Sent], str]]:
        part, batches = task
        steps, waiting = (
            self.mover.load(part),
            (gather((self.inbox / name for name in names), part) for names in batches),
        )
        return [self.send(self.mover.move(steps, walkers, self.position)) for walkers in waiting]


def walk_partitioned(
    run: Run,
    graph: Graph,
    starts: int,
    parts: int,
    layout: Layout,
    checkpoints: Checkpoints,
    folder: Location,
    paths: Metapaths | None,
) -> list[str]:
    """The names of the walks' files."""
    settings, home, walk = run.settings.walk, checkpoints.folder, WALKS[str(run.settings.walk.kind)]
    mark, attempt = checkpoints.resume(), Mark.new_attempt()

    def write_tables(part: int) -> str:
        pieces_of = paths.table_pieces if paths else partial(table_pieces, graph, walk)
        return write_arrays(home, "table", concatenated(lambda: pieces_of(part, parts)))

    tables, sent, logs = (
        checkpoints.note(mark) if mark.step else (run.engine.map(write_tables, range(parts)), [], [])
    )
    mover = (partial(MetapathMover, paths=paths) if paths else Mover)(
        [home / name for name in tables],
        starts,
        settings.p,
        settings.q,
        stream(run.settings.run.seed, "walks"),
    )
    # A walker carries about max(q, 1 / q) tries, each a quarter of its own size.
    at_once = max(1, int(WALKERS_AT_ONCE / max(1, min(TRIES, max(settings.q, 1 / settings.q)) / 4)))

    positions = [0, 1, *np.repeat(np.arange(2, layout.length), 1 + mover.biased).tolist()]
    for done, position in list(enumerate(positions))[mark.step :]:
        earlier, mark = mark, Mark(done + 1, attempt)
        exchange = _Exchange(
            mover, layout, checkpoints.place(earlier), checkpoints.place(mark), home / "steps", position
        )
        results = _exchange(run, exchange, [_Sent(*file) for file in sent], at_once)
        sent = [file for files, _ in results for file in files]
        logs += [name for _, name in results if name]
        if checkpoints.due():
            checkpoints.commit(mark, [tables, sent, logs])
        if earlier.attempt == attempt:
            checkpoints.release(earlier)
        run.listener.advanced("walk", 0.9 * mark.step / len(positions))

    def assemble(file: int, tables: Tables) -> str:
        groups = layout.groups_of(file)
        walks = np.full((groups[-1].stop - groups[0].start, layout.length), END, np.int32)
        for table in tables:
            put_steps(table["steps"], walks.ravel())
        return layout.write(
            folder, file, np.split(walks, [group.start - groups[0].start for group in groups[1:]])
        )

    steps = from_files([home / "steps" / name for name in logs], STEPS, layout.files)
    return run.engine.map_streamed_groups(
        steps, lambda table: to_array(table["file"]), layout.files, assemble
    )


def _exchange(
    run: Run, exchange: _Exchange, sent: list[_Sent], at_once: int
) -> list[tuple[list[_Sent], str]]:
    if exchange.position == 0:
        runs = pieces(exchange.layout.walks, exchange.layout.walks, at_once)
        return run.engine.map(lambda wanted: exchange.send(exchange.mover.start(wanted)), runs)
    # Tasks are cut by their walkers, so a hub's part has more of them, and no larger ones.
    tasks = []
    for part in range(len(exchange.mover.tables)):
        files = [file for file in sent if file.counts[part]]
        batches = [
            [files[index].name for index in own]
            for own in filled_runs([file.counts[part] for file in files], at_once)
        ]
        tasks += [
            (part, batches[first : first + BATCHES_PER_TASK])
            for first in range(0, len(batches), BATCHES_PER_TASK)
        ]
    return list(chain(*run.engine.map(exchange, tasks)))
