#!/usr/bin/python3
"""What `gcblame serve` costs an HTTP service that wrk keeps busy.

The service and gcblame share one core, and wrk has another. All variants stay up and take turns in
short bursts, with a scrape before each. CPU per request counts the service and gcblame, scrapes
included.
"""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from measure import alternate, argument_parser, print_method, print_table, ratio
from served import Served, build_service, serving
from workloads import MULTICORE, SYSTEM_VERSION

VARIANTS: dict[str, list[str] | None] = {
    "plain": None, "control": None, "serve": [], "serve --lines": ["--lines"]}
BURST_S = 0.25  # wrk rounds it up to a tenth of a second
COPIES = 2  # of each variant, since a process keeps its luck with memory layout


@dataclass(frozen=True)
class Burst:
    wall_s: float  # per request, like the next
    cpu_s: float


def cpu_s(served: Served) -> float:
    """Reads each process's CPU clock, numbered as clock_getcpuclockid does."""
    pids = filter(None, (served.pid, served.recorder_pid))
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def burst(served: Served, has_lines: bool) -> Burst:
    before_s = cpu_s(served)
    if served.recorder_url:
        served.fetch("/metrics")
    if has_lines:
        served.fetch("/debug/pprof/gc")
    with subprocess.Popen(["wrk", "-t1", "-c4", "-d1m", f"http://127.0.0.1:{served.port}/"],
                          stdout=subprocess.PIPE, text=True) as wrk:
        time.sleep(BURST_S)
        wrk.send_signal(signal.SIGINT)
        summary = wrk.communicate()[0]
    found = re.search(r"(\d+) requests in.*Requests/sec:\s*(\S+)", summary, re.DOTALL)
    if not found or not int(found[1]) or "errors" in summary or "Non-2xx" in summary:
        sys.exit(f"wrk did not run cleanly:\n{summary}")
    return Burst(1 / float(found[2]), (cpu_s(served) - before_s) / int(found[1]))


def measure_version(version: str, copies: Mapping[str, list[Served]], rounds: int) -> None:
    def next_burst(name: str, turns: Iterator[Served]) -> Burst:
        return burst(next(turns), bool(VARIANTS[name]))

    variants = {name: partial(next_burst, name, itertools.cycle(copies[name])) for name in VARIANTS}
    alternate(variants, COPIES)  # fills their caches
    bursts = alternate(variants, rounds)
    wall = {name: [one.wall_s for one in results] for name, results in bursts.items()}
    cpu = {name: [one.cpu_s for one in results] for name, results in bursts.items()}
    print_table(f"OCaml {version}, against the plain service at up to "
                f"{1 / min(wall['plain']):,.0f} requests a second",
                ["variant", "throughput", "CPU per request"],
                [[name, f"{ratio(wall['plain'], wall[name]):.3f}",
                  f"{ratio(cpu[name], cpu['plain']):.3f}"] for name in list(VARIANTS)[1:]])


def main() -> None:
    parser = argument_parser(__doc__, rounds=56)
    parser.add_argument("--versions", nargs="+", default=[SYSTEM_VERSION, MULTICORE],
                        help="of OCaml (default: %(default)s)")
    parser.add_argument("--rows", default="2000",
                        help="of 6 words, allocated for each request (default: %(default)s)")
    parser.add_argument("--age", type=float, default=40, metavar="SECONDS",
                        help="of the services when measuring begins: sampling thins out over the "
                             "first %(default)s")
    options = parser.parse_args()
    print_method(options.rounds)
    *others, core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [core])
    with contextlib.ExitStack() as stack:
        services = {}
        for version in options.versions:
            command = [str(build_service(version, "http_threads.ml")), options.rows]
            services[version] = {
                name: [stack.enter_context(serving(command, flags, core)) for _ in range(COPIES)]
                for name, flags in VARIANTS.items()}
        time.sleep(options.age)
        for version, copies in services.items():
            measure_version(version, copies, options.rounds)


if __name__ == "__main__":
    main()
