#!/usr/bin/python3
"""Checks CPU samples and event counts against perf and against gcblame's own timing.

perf measures plain runs, so the differences include what profiling does to the program. Its samples
in the kernel go to the function that entered it, and gcblame's shares leave out gcblame's own time.
The two spell names differently, so functions are matched by their first and last parts.
"""

import json
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import measure
from measure import GCBLAME, Command, print_table, run
from workloads import REAL, WORKLOADS, Workload

SCRATCH = tempfile.TemporaryDirectory(prefix="gcblame-bench-")
OUTPUT = Path(SCRATCH.name) / "output"
UNNAMED = "(no symbol)"
HIGHEST_RATE: Command = ["--cpu-rate", "5000"]


def profile(workload: Workload, *arguments: str | Path) -> tuple[dict[str, Any], bytes]:
    stdout = workload.prepare().run([GCBLAME, *arguments, "-o", OUTPUT, "--"]).stdout
    return json.loads(run([GCBLAME, "report", "--json", "--top", "0", OUTPUT]).stdout), stdout


def common_name(name: str) -> str:
    if name.startswith(("(GC", "(unnamed", "[unknown]")) or name.endswith("@plt"):
        return UNNAMED
    if not name[0].isupper():
        return re.sub(r"^_+(GI_+)?(libc_)?|64$", "", name)
    last = re.sub(r"_\d+$", "", name.rsplit(".", 1)[-1]).strip("()")
    return f"{name.removeprefix('Dune.exe.').split('.')[0]}.{last}"


def perf_samples(workload: Workload) -> Counter[str]:
    workload.prepare().run(["perf", "record", "-q", "-B", "-N", "-F", "499", "--call-graph",
                            "dwarf,1024", "-o", OUTPUT, "--"])
    script = run(["perf", "script", "-i", OUTPUT, "--no-inline", "-F", "ip,sym,dso"]).stdout
    samples: Counter[str] = Counter()
    for stack in script.decode(errors="replace").strip().split("\n\n"):
        for address, symbol, file in re.findall(r"^\s*(\w+) (.*) \((.*)\)$", stack, re.MULTILINE):
            if int(address, 16) < 1 << 63:
                is_private = re.search(r"/(libc\.so|ld-)", file) and re.search(
                    r"_(avx|sse|evex|erms)|^_(dl|int)_|^do_lookup|^check_match|^elf_", symbol)
                samples[UNNAMED if is_private else common_name(symbol)] += 1
                break
    return samples


def compare_samples(name: str, rounds: int) -> list[object]:
    ours: Counter[str] = Counter()
    theirs: Counter[str] = Counter()
    count, cut, by_samples, by_timing = 0, [], [], []
    for _ in range(rounds):
        report, _ = profile(WORKLOADS[name], "record", "--cpu-rate", "250")
        count += report["totals"]["cpu_samples"]
        totals = {row["name"]: row["total_share_of_cpu"] for row in report["functions"]}
        cut.append(totals.get("(stack cut)", 0))
        by_samples.append(sum(share for key, share in totals.items() if key.startswith("(GC: ")))
        by_timing.append(report["gc"]["share_of_cpu"])
        for row in report["functions"]:
            if row["name"] != "(gcblame)":
                ours[common_name(row["name"])] += round(1e6 * row["share_of_cpu"])
        theirs += perf_samples(WORKLOADS[name])

    def share(samples: Counter[str], function: str) -> float:
        return 100 * samples[function] / samples.total()

    top = list(dict(theirs.most_common(10) + ours.most_common(10)))
    print_table(f"{name}: own time, % of CPU", ["Function", "perf", "gcblame"],
                [[key, f"{share(theirs, key):.1f}", f"{share(ours, key):.1f}"] for key in top])
    worst = max(abs(share(ours, key) - share(theirs, key)) for key in top)
    return [name, count, f"{1 - statistics.fmean(cut):.2%}", f"{worst:.1f}",
            f"{statistics.fmean(by_samples):.1%}", f"{statistics.fmean(by_timing):.1%}"]


def compare_faults(name: str) -> list[object]:
    WORKLOADS[name].prepare().run(["perf", "stat", "-x,", "-e", "page-faults", "-o", OUTPUT, "--"])
    theirs = int(re.findall(r"^(\d+),", OUTPUT.read_text(), re.MULTILINE)[0])
    (event,) = profile(WORKLOADS[name], "stat", "--events", "page-faults")[0]["events"]
    return [name, theirs, event["total"], f"{event['total'] / theirs - 1:+.1%}"]


def compare_output(name: str) -> list[object]:
    def products() -> bytes:
        return run([measure.ROOT / "bench" / "workloads.sh", "products", name]).stdout

    expected = WORKLOADS[name].prepare().run().stdout, products()
    row: list[object] = [name]
    drivers: list[list[str]] = [[], ["--cpu-event", "task-clock"]]
    for driver in drivers:
        report, stdout = profile(WORKLOADS[name], "record", *HIGHEST_RATE, *driver)
        if (stdout, products()) != expected:
            sys.exit(f"{name} gave other output at the highest rate")
        row.append(f"same, {report['totals']['cpu_samples']} samples")
    return row


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=8)
    parser.add_argument("--workloads", nargs="+", choices=REAL, default=REAL, metavar="NAME",
                        help="%(choices)s (default: all)")
    options = parser.parse_args()
    print_table(f"CPU samples, over {options.rounds} runs",
                ["Workload", "samples", "whole stacks", "top ten: most points from perf",
                 "GC by samples", "GC by timing"],
                [compare_samples(name, options.rounds) for name in options.workloads])
    print_table("Page faults", ["Workload", "perf stat", "gcblame stat", "difference"],
                map(compare_faults, options.workloads))
    print_table("Output at the highest rate", ["Workload", "CPU time", "task-clock"],
                map(compare_output, options.workloads))


if __name__ == "__main__":
    with SCRATCH:
        main()
