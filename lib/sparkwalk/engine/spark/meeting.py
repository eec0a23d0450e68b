"""How the workers find each other before they connect, and how they then keep everybody else out."""

import ctypes
import os
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

_SO_ATTACH_FILTER = 26
_KEEP_NO_BYTES = struct.pack("HBBI", 0x06, 0, 0, 0)
"""A packet filter of one instruction: `return 0`."""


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


@contextmanager
def sealed_afterwards() -> Iterator[None]:
    """The ports that this process opens within accept nothing afterwards. Their connections go on.

    Gloo and PyTorch's store crash if their ports are closed under them, so the kernel drops the packets instead.
    """
    with _listeners() as before:
        addresses = {listener.getsockname() for listener in before}
    yield
    program = ctypes.create_string_buffer(_KEEP_NO_BYTES)
    with _listeners() as after:
        for listener in after:
            if listener.getsockname() not in addresses:
                listener.setsockopt(
                    socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(program))
                )


@contextmanager
def _listeners() -> Iterator[list[socket.socket]]:
    with ExitStack() as stack:
        sockets = []
        for handle in os.listdir("/proc/self/fd"):
            with suppress(FileNotFoundError):  # closed meanwhile
                if os.readlink(f"/proc/self/fd/{handle}").startswith("socket:"):
                    sockets.append(stack.enter_context(socket.socket(fileno=os.dup(int(handle)))))
        yield [own for own in sockets if own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)]
