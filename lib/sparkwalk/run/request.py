"""One command's arguments, checked; and what it leaves in `OUT` for the next."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace

from sparkwalk.engine.progress import StageReport
from sparkwalk.engine.run import Run
from sparkwalk.errors import GateError, InputError
from sparkwalk.inputs.kinds import Source
from sparkwalk.run.inheritance import JUDGED, RELATION_GATES, settings_from, untold
from sparkwalk.run.sweep import sweep
from sparkwalk.run.usage import refuse_unused
from sparkwalk.settings import Changes, recordable, without_model_settings
from sparkwalk.store.published import readable_publication
from sparkwalk.store.record import Record, read_record, write_record
from sparkwalk.store.stage import Stage


@dataclass(frozen=True)
class Request:
    run: Run
    given: Mapping[str, Source]
    """Any of `edges`, `features`, `labels`, `split`, `initial` and `earlier`, to be read anew."""
    changes: Changes
    """The recorded settings that still hold, and this command's own."""
    own: Collection[str]
    """The keys of the latter."""
    flags: Collection[str]
    """Those that were given as arguments. A settings file may serve several commands; these are for this one."""
    recorded: Record
    """What this command goes on from."""
    found: Record
    """What `OUT` held when it began."""
    copies: dict[str, Stage] = field(default_factory=dict)
    """The inputs that it has read."""
    written: list[Record] = field(default_factory=list)

    def has(self, name: str) -> bool:
        return name in self.given or name in self.recorded.copies

    def require(self, name: str, user: str) -> None:
        if not self.has(name):
            lack = f"{self.run.folder.location} has no recorded graph. Give EDGES before OUT."
            raise InputError(lack if name == "edges" else f"{user} needs --{name}.")

    def record(self) -> None:
        """Later commands go on from the inputs that this one has read, and from its settings."""
        keys = self.recorded.copies | {name: copy.key for name, copy in self.copies.items()}
        judged = {
            JUDGED[kind]: self.gate_relation(kind)
            for kind, gate in RELATION_GATES.items()
            if self.changes.get(gate) is not None and self.gate_relation(kind)
        }
        record = Record(keys, recordable(self.changes) | judged, untold(self.run.settings, self.changes))
        self.written.append(Record(**json.loads(json.dumps(asdict(record)))))
        write_record(self.run.folder, record)

    def gate_relation(self, kind: str) -> str | None:
        """The `--relation` that the gate of that evaluation was given with, now or earlier."""
        if kind not in RELATION_GATES or RELATION_GATES[kind] in self.own:
            return self.run.settings.evaluate.relation
        return self.recorded.settings.get(JUDGED[kind])

    def for_gate(self, kind: str) -> "Request":
        """The same, about the relation which that gate judges."""
        settings = self.run.settings
        aimed = replace(settings.evaluate, relation=self.gate_relation(kind))
        return replace(self, run=self.run.with_settings(replace(settings, evaluate=aimed)))

    def cold(self) -> "Request":
        """The same without its warm start, whose model has seen the edges that an evaluation is about to hide."""
        settings = self.run.settings
        if not settings.warm.start:
            return self
        self.run.report(StageReport("cold", False, 0, {}, 0))
        return replace(
            self, run=self.run.with_settings(replace(settings, warm=replace(settings.warm, start=None)))
        )

    def variant(self, changes: Changes) -> "Request":
        """The same inputs, under other settings."""
        own = {key: self.changes[key] for key in self.own if key != "warm.start"}
        kept = without_model_settings(self.changes, changes) | own
        settings = replace(
            settings_from(changes, kept, self.recorded.inherited), cluster=self.run.settings.cluster
        )
        return replace(self, run=self.run.with_settings(settings), changes=kept | changes)

    @contextmanager
    def live(self, command: str, variants: Collection["Request"] = ()) -> Iterator[None]:
        """Around a command's work: check its flags first, and tidy `OUT` afterwards."""
        run = self.run
        refuse_unused(command, self.flags, [other.run.settings for other in variants or [self]])
        standing = readable_publication(run.folder)
        try:
            yield
            if self.written:
                sweep(run, self.found, standing)
        except GateError:
            sweep(run, self.found, standing)
            raise
        except InputError:
            # Inputs are recorded early, so that a killed run can go on. Those that turn out bad must not stay.
            if self.found.copies and self.written and read_record(run.folder) in self.written:
                write_record(run.folder, self.found)
            raise
        finally:
            run.claims.release()
