#!/usr/bin/python3
"""The size of a workload's HTML page, and how long Chromium takes to open it.

The time runs from the start of navigation to the frame after the flame graph is drawn.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import measure
from measure import GCBLAME, ROOT
from workloads import prepare_debian


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=8)
    parser.add_argument("--workload", default="coqc", help="see workloads.sh")
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium or not (ROOT / "web" / "node_modules").exists():
        sys.exit("Chromium or Playwright is missing; run scripts/install-packages test")

    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as name:
        profile, page = Path(name) / "profile.gcb", Path(name) / "page.html"
        prepare_debian(options.workload).run([GCBLAME, "record", "-o", profile, "--"])
        measure.run([GCBLAME, "html", "-o", page, profile])
        settings = {"CHROMIUM": chromium, "PAGE": str(page), "ROUNDS": str(options.rounds)}
        listing = measure.run([ROOT / "web" / "run", "tests/load_time.ts"], env=settings).stdout
        loads = [json.loads(line) for line in listing.splitlines()]
        times = [f"{measure.typical([load[key] for load in loads]):.2f} s"
                 for key in ("wall_s", "cpu_s")]
        title = (f"The page of {options.workload} at a load of {os.getloadavg()[0]:.1f}: "
                 f"the mean of the fastest quarter of {options.rounds} loads")
        measure.print_table(title, ["Size", "Usable after", "Its CPU"],
                            [[f"{page.stat().st_size / 1e6:.2f} MB", *times]])


if __name__ == "__main__":
    main()
