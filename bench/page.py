#!/usr/bin/python3
"""The size of a workload's HTML page, and how long Chromium takes to open it and to answer a drag.

Opening runs from the start of navigation to the frame after the flame graph is drawn. The drag is
the mean of one over 80% of the timeline and one over 30%.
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
    parser.add_argument("--against", type=Path, metavar="GCBLAME",
                        help="another build, whose page of the same profile takes turns with ours")
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium or not (ROOT / "web" / "node_modules").exists():
        sys.exit("Chromium or Playwright is missing; run scripts/install-packages test")

    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as name:
        profile = Path(name) / "profile.gcb"
        prepare_debian(options.workload).run([GCBLAME, "record", "-o", profile, "--"])
        builds = {"this": GCBLAME, **({"other": options.against} if options.against else {})}
        pages = {label: Path(name) / f"{label}.html" for label in builds}
        for label, build in builds.items():
            measure.run([build, "html", "-o", pages[label], profile])
        settings = {"BROWSER": chromium, "PAGES": ":".join(map(str, pages.values())),
                    "ROUNDS": str(options.rounds)}
        listing = measure.run([ROOT / "web" / "run", "tests/load_time.ts"], env=settings).stdout
        loads = [json.loads(line) for line in listing.splitlines()]

        def typical(page: Path, key: str) -> float:
            return measure.typical([load[key] for load in loads if load["path"] == str(page)])

        title = (f"The page of {options.workload} at a load of {os.getloadavg()[0]:.1f}: "
                 f"the mean of the fastest quarter of {options.rounds} loads")
        measure.print_table(
            title, ["Build", "Size", "Usable after", "Its CPU", "A drag"],
            [[label, f"{page.stat().st_size / 1e6:.2f} MB",
              *(f"{typical(page, key):.2f} s" for key in ("wall_s", "cpu_s", "drag_s"))]
             for label, page in pages.items()])


if __name__ == "__main__":
    main()
