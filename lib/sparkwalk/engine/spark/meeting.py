"""How the workers find each other before they connect."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Meeting:
    rank: int
    address: str
    interface: str
    timeout: int
    all_gather: Callable[[str], list[str]]
    """Waits for every rank, and gives what each said. Spark takes a second over it, so it is called once."""

    def introduce(self, port: int | None) -> tuple[list[str], int]:
        """Gives each rank's address, and the `port` at which rank 0 listens."""
        said = [words.split() for words in self.all_gather(f"{self.address} {port}")]
        return [address for address, _ in said], int(said[0][1])
