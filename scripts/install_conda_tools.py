"""Install the conda-forge packages that a file lists into a prefix, with no conda on the host."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(specs: Path, prefix: Path) -> None:
    records = await solve(
        ["conda-forge"],
        specs.read_text().splitlines(),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
