"""Install conda-forge's build of a program that the tests need, into PREFIX/bin.

    python conf/install-program.py PREFIX PACKAGE [VERSION]

It needs `py-rattler`, a conda client from PyPI, which trusts the system's certificates.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(prefix: Path, package: str, version: str = "*") -> None:
    records = await solve(["conda-forge"], [f"{package} {version}"], virtual_packages=VirtualPackage.detect())
    # If the program was deleted, the prefix still lists its package as installed.
    await install(records, prefix, reinstall_packages={package}, show_progress=False)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
    os._exit(0)  # its threads now and then abort an interpreter that is shutting down
