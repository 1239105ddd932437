#!/usr/bin/python3
"""How the commands that read a profile scale: one coqc run against ten, merged end to end.

The ten are separate recordings, so the long profile has new stacks throughout.
"""

import tempfile
from functools import partial
from pathlib import Path

import measure
from measure import GCBLAME, Command, cpu_s
from workloads import prepare_debian

MAX_GROWTH_PER_RUN = 1.2
MAX_PEAK_BYTES = 500e6


def readers(output: Path) -> dict[str, Command]:
    return {
        "report": ["report"],
        "report --json": ["report", "--json"],
        "html": ["html", "-o", output],
        **{f"export {kind}": ["export", "--format", kind, "-o", output]
           for kind in ("pprof", "callgrind", "folded", "trace")}}


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=8)
    parser.add_argument("--runs", type=measure.positive, default=10,
                        help="recordings in the long profile (default: %(default)s)")
    parser.add_argument("--workload", default="coqc", help="see workloads.sh")
    options = parser.parse_args()
    measure.print_method(options.rounds)

    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as name:
        folder = Path(name)
        parts = [folder / f"{n}.gcb" for n in range(options.runs)]
        for part in parts:
            prepare_debian(options.workload).run([GCBLAME, "record", "-o", part, "--"])
        profiles = {"short": parts[0], "control": parts[0], "long": folder / "long.gcb"}
        measure.run([GCBLAME, "merge", "-o", profiles["long"], *parts])
        commands = readers(folder / "output")

        rows = []
        for reader, command in commands.items():
            runs = measure.alternate({length: partial(measure.run, [GCBLAME, *command, profile])
                                      for length, profile in profiles.items()}, options.rounds)
            short, control, long = (cpu_s(runs[length]) for length in profiles)
            growth = measure.ratio(long, short)
            peak_bytes = max(run.peak_bytes for run in runs["long"])
            holds = (growth.value <= MAX_GROWTH_PER_RUN * options.runs
                     and peak_bytes < MAX_PEAK_BYTES)
            rows.append([reader, *(f"{measure.typical(times):.2f} s" for times in (short, long)),
                         f"{growth:.1f}", measure.ratio(control, short),
                         f"{peak_bytes / 1e6:.0f} MB", "yes" if holds else "NO"])
    measure.print_table(
        f"CPU time for 1 run of {options.workload} and for {options.runs}",
        ["Command", "Short", "Long", "Ratio", "Control", "Peak, long", "Within limits"], rows)


if __name__ == "__main__":
    main()
