"""Measure the running lab. docs/performance.md describes the method."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # The benchmarks drive the lab with the end-to-end tests' helpers.
    sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
    from command import main

    main()
